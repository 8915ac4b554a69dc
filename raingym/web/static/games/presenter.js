/** How an episode looks, sounds and is steered. This much suits any game, from its kinds; ours each add their own. */

import { FIELD, clamp, common, counted } from "../data.js";
import { CONFIRM_KEYS, actionFor } from "../hands.js";
import { RIGHT, faded } from "../painter.js";
/** @import { Engine, Scene } from "../engine.js" */
/** @import { Hands } from "../hands.js" */
/** @import { Painter } from "../painter.js" */

/** The share of its full brightness that a sudden light may have. */
export const FLASH = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0.25 : 1;
const GRID_LINE = [255, 255, 255, 30];
const NEAR_ENOUGH = 8; // px from the pointer, within which a player stops steering for it

export class Presenter {
  /** Splashes and floating words. @type {{x: number, y: number, vx: number, vy: number, paint: Paint, left: number, text?: string}[]} */
  particles = [];
  /** Whether play begins with a countdown, even when the field is in view. */
  countsDown = false;
  byDay = false;

  /** @param {Engine} engine @param {Rules} rules @param {PlaySound} play */
  constructor(engine, { settings, continuous }, play = () => {}) {
    this.engine = engine;
    this.game = engine.game;
    this.settings = settings;
    this.continuous = continuous;
    this.play = play;
    this.scene = engine.scene();
    this.score = engine.score;
  }

  get isNight() {
    return this.game.isNight && !this.byDay;
  }

  /** Whether time stands still until the player chooses, as it does in a shop. */
  get awaitsChoice() {
    return false;
  }

  get hasButton() {
    return this.game.controls.some((each) => each[2]);
  }

  get showsCursor() {
    return true;
  }

  /** The engine has played a frame. Return a banner if a person's game should stop at one. */
  advance() {
    const before = this.scene;
    this.scene = this.engine.scene(this.byDay);
    for (const particle of this.particles) {
      [particle.x, particle.y] = [particle.x + particle.vx, particle.y + particle.vy];
      particle.vy += particle.text ? 0 : common.GRAVITY;
    }
    this.particles = this.particles.filter((particle) => --particle.left > 0);
    const banner = this.react(before, this.engine.score - this.score);
    this.score = this.engine.score;
    return banner;
  }

  /** The engine has jumped to another moment, or the night is to be left out. */
  refresh(byDay = this.byDay) {
    Object.assign(this, { byDay, scene: this.engine.scene(byDay), score: this.engine.score, particles: [] });
  }

  /** Sound and show what has changed. @param {Scene} _before @param {number} points @returns {Message | void} */
  react(_before, points) {
    if (points > 0) this.play("catch");
  }

  /** @param {number} x @param {number} y @param {Paint} paint */
  splash(x, y, paint, count = 7) {
    for (let n = 0; n < count; n++) {
      const [angle, speed] = [(0.15 + 0.7 * Math.random()) * Math.PI, 1.4 + 1.8 * Math.random()];
      this.particles.push({
        x,
        y,
        vx: speed * Math.cos(angle),
        vy: -speed * Math.sin(angle),
        paint,
        left: common.SPLASH_FRAMES,
      });
    }
  }

  /** @param {string} text @param {number} x @param {number} y @param {Paint} paint */
  floatText(text, x, y, paint) {
    const margin = 6 * text.length + 6;
    const place = { x: clamp(x, margin, FIELD - margin), y: Math.max(y, 50) };
    this.particles.push({ ...place, vx: 0, vy: common.RISE, paint, left: common.TEXT_FRAMES, text });
  }

  /** The picture and what decorates it. @param {Painter} painter */
  draw(painter) {
    this.drawPicture(painter);
    for (const { x, y, paint, left, text } of this.particles) {
      const ink = faded(paint, (2 * left) / common.SPLASH_FRAMES);
      if (text) painter.text(text, x, y, 18, ink);
      else painter.disc(x, y, 2, ink);
    }
  }

  /** What `render()` shows. @param {Painter} painter */
  drawPicture(painter) {
    const { BAR, DISC, SQUARE, DIAMOND, HIDDEN, GAUGE_HEIGHT, MARGIN } = common;
    const [kinds, counters] = [this.game.kinds, /** @type {Counter[]} */ ([])];
    const isBar = (/** @type {Entity} */ entity) => +(kinds[entity.kind].shape === BAR);
    let top = 0;
    painter.fill(this.game.background);
    for (const entity of [...this.scene.entities].sort((a, b) => isBar(a) - isBar(b))) {
      const [{ name, shape, colour, opacity }, { x, y }] = [kinds[entity.kind], entity];
      const [size, paint] = [Math.max(entity.size, common.SMALLEST), faded(colour, opacity)];
      if (shape === DISC) painter.disc(x, y, size, paint);
      else if (shape === SQUARE) painter.panel([x - size, y - size, 2 * size, 2 * size], paint);
      else if (shape === DIAMOND)
        painter.polygon(
          [
            [x - size, y],
            [x, y - size],
            [x + size, y],
            [x, y + size],
          ],
          paint,
        );
      else if (shape === HIDDEN) {
        const label = name.replaceAll("_", " ").replace(/^./, (letter) => letter.toUpperCase());
        counters.push({ text: `${label} ${+entity.value.toPrecision(6)}` });
      } else if (entity.size >= 1) {
        painter.panel([x, y - GAUGE_HEIGHT / 2, entity.size, GAUGE_HEIGHT], paint);
        top = Math.max(top, y + GAUGE_HEIGHT / 2);
      }
    }
    painter.counters(counters, FIELD - MARGIN, RIGHT, Math.min(top, 4 * GAUGE_HEIGHT) + MARGIN);
  }

  /** Show a person where their input would act. @param {Painter} _painter */
  drawAim(_painter) {}

  /** Where discrete clicks can land: the grid, and the cell under a point. @param {Painter} painter @param {Point | null} point */
  drawGrid(painter, point) {
    const cells = new Set(this.game.controls.filter((each) => each[2]).map((each) => each[0])).size;
    for (let line = 1; line < cells; line++) {
      painter.panel([(line * FIELD) / cells, 0, 1 / painter.scale, FIELD], GRID_LINE);
      painter.panel([0, (line * FIELD) / cells, FIELD, 1 / painter.scale], GRID_LINE);
    }
    const click = point && clickControl([point]);
    if (!click) return;
    const [x, y] = this.game.controls[Number(actionFor(click, this.game, false))];
    painter.sprite(common.crosshair, ((x + 1) * FIELD) / 2, ((y + 1) * FIELD) / 2, 14);
  }

  /** A person is about to steer. @param {Hands} _hands */
  takeControl(_hands) {}

  /** See the person's hands in every frame, even one that takes no action. @param {Hands} _hands */
  track(_hands) {}

  /** Arrows steer, and so does a held pointer where a click has no other use. @param {Hands} hands @returns {Control | null} */
  steer(hands) {
    const [[x, y], player] = [hands.arrows(), this.scene.one(this.game.player ?? 0)];
    if (this.hasButton) return clickControl(hands.clicks) ?? [x, y, +hands.down(CONFIRM_KEYS)];
    if (!hands.downAt || !hands.pointer) return [x, y, 0];
    const [dx, dy] = [hands.pointer[0] - (player?.x ?? FIELD / 2), hands.pointer[1] - (player?.y ?? FIELD / 2)];
    const stride = Math.max(Math.abs(dx), Math.abs(dy));
    return stride < NEAR_ENOUGH ? [0, 0, 0] : [dx / stride, dy / stride, 0];
  }

  /** The buttons under the field on a touch screen, as their signs and the keys that they hold. @returns {string[][]} */
  pad() {
    const [across, down, acts] = [0, 1, 2].map((part) => this.game.controls.some((each) => each[part]));
    return [
      ...(across
        ? [
            ["←", "ArrowLeft"],
            ["→", "ArrowRight"],
          ]
        : []),
      ...(down
        ? [
            ["↑", "ArrowUp"],
            ["↓", "ArrowDown"],
          ]
        : []),
      ...(acts ? [["●", "Space"]] : []),
    ];
  }

  /** What the arcade's instructions leave out. @returns {{touch: string, mouse?: string}} */
  help() {
    const mouse = this.hasButton ? undefined : "Hold its button to steer towards it.";
    return { touch: "Hold the buttons on the screen.", mouse };
  }

  /** @returns {Message} */
  outcome() {
    return this.ending("Game over", `You scored ${counted(this.score, "point")}.`);
  }

  /** @param {string} loss the headline for a game that is over and not won @param {string} text @returns {Message} */
  ending(loss, text, isWon = this.engine.isSuccess) {
    if (isWon) return { title: "You won!", text, tone: "green" };
    return this.engine.isOver ? { title: loss, text, tone: "red" } : { title: "You stopped", text };
  }
}

/** The first of these clicks that is on the field, as a control. @type {(clicks: Point[]) => Control | null} */
export function clickControl(clicks) {
  const click = clicks.find((point) => point.every((place) => place >= 0 && place <= FIELD));
  return click ? [(2 * click[0]) / FIELD - 1, (2 * click[1]) / FIELD - 1, 1] : null;
}
