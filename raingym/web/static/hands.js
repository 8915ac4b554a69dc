/** A person's keys, mouse and fingers, and the action that they come to. */

import { clamp } from "./data.js";

// Keys go by their place on the keyboard, whatever its layout.
export const CONFIRM_KEYS = ["Space", "Enter", "NumpadEnter"];
const [LEFT_KEYS, RIGHT_KEYS] = [
  ["ArrowLeft", "KeyA"],
  ["ArrowRight", "KeyD"],
];
const [UP_KEYS, DOWN_KEYS] = [
  ["ArrowUp", "KeyW"],
  ["ArrowDown", "KeyS"],
];
export const ARROW_KEYS = [...LEFT_KEYS, ...RIGHT_KEYS, ...UP_KEYS, ...DOWN_KEYS];
export const STEERING_KEYS = [...ARROW_KEYS, ...CONFIRM_KEYS];
export const PAUSE_KEYS = ["KeyP", "Escape"];

/** A shortcut goes by the sign that its key types, or else by its place. A letter's must not steer. @param {KeyboardEvent} event */
export function shortcutOf({ key, code, shiftKey }) {
  if (key === ",") return "Comma";
  if (key === "." || (key === ";" && code === "Comma" && !shiftKey)) return "Period"; // AZERTY's, even without Shift
  return /^[a-z]$/i.test(key) && !STEERING_KEYS.includes(code) ? `Key${key.toUpperCase()}` : code;
}

/** Points are in the field's units, and lie outside it when the pointer does. */
export class Hands {
  /** @type {Set<string>} */
  held = new Set();
  /** Since the last action, so that a quick tap is not lost. @type {string[]} */
  pressed = [];
  /** @type {Point[]} */
  clicks = [];
  /** The mouse, until a key takes over; or a finger, while it is down. @type {Point | null} */
  pointer = null;
  /** Where the pointer went down, while it stays down. @type {Point | null} */
  downAt = null;
  isFinger = false;

  /** @param {string} key */
  press(key) {
    this.held.add(key);
    this.pressed.push(key);
    if (ARROW_KEYS.includes(key)) this.pointer = null;
  }

  /** @param {string} key */
  release(key) {
    this.held.delete(key);
  }

  /** @param {PointerEvent} event @param {Point} point */
  point(event, point) {
    this.isFinger = event.pointerType === "touch";
    if (event.type === "pointerdown") this.clicks.push((this.downAt = point));
    else if (event.type !== "pointermove") this.downAt = null;
    this.pointer = this.isFinger && !this.downAt ? null : point;
  }

  /** @param {string[]} keys */
  down(keys) {
    return keys.some((key) => this.held.has(key)) || this.tapped(keys);
  }

  /** @param {string[]} keys */
  tapped(keys) {
    return keys.some((key) => this.pressed.includes(key));
  }

  /** @returns {Point} */
  arrows() {
    return [+this.down(RIGHT_KEYS) - +this.down(LEFT_KEYS), +this.down(DOWN_KEYS) - +this.down(UP_KEYS)];
  }

  /** Drop the presses and clicks that have been acted on. */
  forget() {
    [this.pressed, this.clicks] = [[], []];
  }
}

/** The env's action that is nearest to a control. @type {(control: Control, game: Game, continuous: boolean) => Action} */
export function actionFor([x, y, button], game, continuous) {
  if (continuous) return [clamp(x, -1, 1), clamp(y, -1, 1), button ? 1 : -1].slice(0, game.axes);
  const farthest = 9; // more than the square of any distance, so the right button counts first
  const distances = game.controls.map(
    (each) => farthest * +(each[2] !== button) + (each[0] - x) ** 2 + (each[1] - y) ** 2,
  );
  return distances.reduce((best, distance, n) => (distance < distances[best] ? n : best), 0);
}
