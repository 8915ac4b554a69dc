/** One game's compiled rules and its record. wasm_entry.py is the other side. */

import { common } from "./data.js";

const [BEGIN, PLAY_FRAME, DESCRIBE, DESCRIBE_BY_DAY] = [0, 1, 2, 3];
const [SEED_WORD, PHASE_WORD, SCORE_WORD, FRAME_WORD, SUCCESS_WORD] = [0, 1, 2, 3, 4];
const [WASM_PAGE, STACK_BYTES, SPARE_BYTES, ROW_WIDTH] = [2 ** 16, 2 ** 18, 128, 7];

/** @type {Map<Game, WebAssembly.Module>} */
const compiledGames = new Map();

/** The entity table, for code to read. */
export class Scene {
  /** @param {Float32Array} table */
  constructor(table) {
    /** @type {Entity[]} */
    this.entities = [];
    for (let at = 0; at < table.length; at += ROW_WIDTH) {
      if (!table[at]) continue;
      const [kind, x, y, vx, vy, size, value] = table.subarray(at, at + ROW_WIDTH);
      this.entities.push({ kind, x, y, vx, vy, size, value });
    }
  }

  /** @param {number[]} kinds */
  all(...kinds) {
    return this.entities.filter((entity) => kinds.includes(entity.kind));
  }

  /** @param {number} kind */
  one(kind) {
    return this.all(kind)[0];
  }

  /** @param {number} kind */
  value(kind) {
    return this.one(kind)?.value ?? 0;
  }
}

/** The text that ends at the first 0 from this address on. @param {WebAssembly.Memory} memory @param {number} at */
function textAt(memory, at) {
  const bytes = new Uint8Array(memory.buffer, at);
  return new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0)));
}

export class Engine {
  /** How many steps have begun, and the next frame of the last. That is 0 between steps. */
  steps = 0;
  frameOfStep = 0;
  /** @type {Control} */
  control = [0, 0, 0];

  /** @param {Game} game */
  constructor(game) {
    const module = compiledGames.get(game) ?? new WebAssembly.Module(game.wasm);
    compiledGames.set(game, module);
    const gamesAt = game.pages * WASM_PAGE + STACK_BYTES; // the stack grows down from here
    const slotAt = gamesAt + 2 * game.recordBytes;
    const statusAt = slotAt + game.recordBytes + SPARE_BYTES;
    const tableAt = statusAt + SPARE_BYTES;
    const memory = new WebAssembly.Memory({
      initial: Math.ceil((tableAt + 4 * ROW_WIDTH * game.rows) / WASM_PAGE) + 1,
    });
    /** @type {Record<string, any>} */
    const env = {
      __linear_memory: memory,
      __stack_pointer: new WebAssembly.Global({ value: "i32", mutable: true }, gamesAt),
      __indirect_function_table: new WebAssembly.Table({ initial: 1, element: "anyfunc" }),
    };
    for (const { name } of WebAssembly.Module.imports(module)) env[name] ??= mathFunction(name.replace(/f$/, ""));
    const run = /** @type {Function} */ (new WebAssembly.Instance(module, { env }).exports.run);

    this.game = game;
    this.record = new Uint8Array(memory.buffer, gamesAt, game.recordBytes);
    this.slot = new Uint8Array(memory.buffer, slotAt, statusAt - slotAt);
    this.status = new BigInt64Array(memory.buffer, statusAt, SUCCESS_WORD + 1);
    this.table = new Float32Array(memory.buffer, tableAt, ROW_WIDTH * game.rows);
    this.call = (/** @type {number} */ operation, seed = 0n) => {
      const result = run(
        operation,
        gamesAt,
        slotAt,
        statusAt,
        tableAt,
        game.rows,
        seed,
        ...this.control,
        this.frameOfStep,
      );
      if (result < 0) throw new Error(`${game.id}: ${textAt(memory, -1 - result)}`);
      return result > 0;
    };
  }

  get isOver() {
    return Number(this.status[PHASE_WORD]) === common.OVER;
  }

  get isSuccess() {
    return this.status[SUCCESS_WORD] !== 0n;
  }

  get score() {
    return Number(this.status[SCORE_WORD]);
  }

  get frame() {
    return Number(this.status[FRAME_WORD]);
  }

  get seed() {
    return this.status[SEED_WORD];
  }

  /** Begin an episode. @param {Bytes} slot @param {bigint} seed */
  begin(slot, seed) {
    this.slot.set(slot);
    this.steps = this.frameOfStep = 0;
    this.call(BEGIN, seed);
    return this;
  }

  save() {
    return { record: this.record.slice(), steps: this.steps, frameOfStep: this.frameOfStep, control: this.control };
  }

  /** @param {{record: Bytes, steps?: number, frameOfStep?: number, control?: Control}} saved */
  restore({ record, steps = 0, frameOfStep = 0, control = [0, 0, 0] }) {
    this.record.set(record);
    Object.assign(this, { steps, frameOfStep, control });
    this.call(DESCRIBE); // for the status
    return this;
  }

  /** Play one frame, if there is one to play, and say so. Only a step's first frame takes an action. @param {NextAction} next */
  playFrame(next) {
    if (this.isOver) return false;
    if (this.frameOfStep === 0) {
      const action = next();
      if (action === null) return false;
      this.control =
        typeof action === "number" ? this.game.controls[action] : [action[0], action[1] ?? 0, +(action[2] > 0)];
      this.steps++;
    }
    this.frameOfStep = this.call(PLAY_FRAME) ? this.frameOfStep + 1 : 0;
    return true;
  }

  /** Play on until the actions run out, or the game does. @param {NextAction} next */
  playAll(next) {
    while (this.playFrame(next));
  }

  /** The scene as the player may see it, or `byDay` with all that the night hides. */
  scene(byDay = false) {
    this.call(byDay ? DESCRIBE_BY_DAY : DESCRIBE);
    return new Scene(this.table);
  }
}

/** The actions of a recording, each in its turn for this engine. @type {(recording: Recording, engine: Engine) => NextAction} */
export function actionsOf({ actions, steps, continuous }, engine) {
  const [numbers, axes] = [new (continuous ? Float32Array : Uint16Array)(actions.buffer), engine.game.axes];
  return () => {
    const step = engine.steps;
    if (step >= steps) return null;
    return continuous ? [...numbers.subarray(step * axes, (step + 1) * axes)] : numbers[step];
  };
}

/** @type {(name: string) => (a: number, b: number) => number} */
function mathFunction(name) {
  return name === "fmod" ? (a, b) => a % b : Reflect.get(Math, name);
}
