/** Input that was meant for one screen must not act on the next. The rules and their times are debounce.py's. */

import { common } from "./data.js";

const FINGER_SLIP = 48; // px between the halves of a double tap

/** @typedef {{code: string} | {x: number, y: number, isFinger: boolean}} Press */

class Debouncer {
  /** In seconds, as all times here are. */
  now = 0;
  /** The last press that was meant. @type {Press | null} */
  last = null;
  /** Whether the screen has changed since then. */
  isNew = false;
  awaitsRest = false;
  lastInput = -Infinity;
  /** How long the hands must be still after that, and the time at which they will have been. */
  rest = 0;
  restedAt = 0;
  /** @type {Set<number>} */
  pointersDown = new Set();
  /** Whether the pointer that went down last may click. It was meant, and for the screen that is still in view. */
  mayClick = false;

  /** @param {number} seconds since the last picture */
  advance(seconds) {
    this.now += Math.min(seconds, common.LONGEST_TICK);
  }

  /** Another screen is in view. One that `isSudden` has come unasked. */
  changeScreen(isSudden = false) {
    [this.isNew, this.awaitsRest, this.mayClick] = [true, isSudden, false];
    this.restedAt = Math.max(this.restedAt, this.now + common.REST_SECONDS);
  }

  /** Whether the screen takes input. */
  isReady() {
    if (!this.pointersDown.size && this.now >= this.restedAt) this.awaitsRest = false;
    return !this.awaitsRest;
  }

  /** Take note of a press, and say whether it was meant for this screen. @param {Press} press @param {boolean} isPlaying */
  isMeant(press, isPlaying) {
    const gap = this.now - this.lastInput;
    const isMeant = this.isReady() && !(this.isNew && this.repeatsLast(press, gap));
    const isSteady = gap < common.STEADY_SECONDS && (isPlaying || !isMeant);
    this.rest = common.REST_SECONDS + (isSteady ? gap : 0);
    this.noteInput();
    if (isMeant) [this.last, this.isNew] = [press, false];
    return isMeant;
  }

  /** @param {PointerEvent} event @param {boolean} isPlaying */
  pointerDown({ isPrimary, pointerId, pointerType, clientX, clientY }, isPlaying) {
    if (isPrimary) this.pointersDown.clear(); // so no other is down, even if its release was missed
    this.mayClick = this.isMeant({ x: clientX, y: clientY, isFinger: pointerType === "touch" }, isPlaying);
    this.pointersDown.add(pointerId);
    return this.mayClick;
  }

  /** @param {PointerEvent} event */
  pointerUp({ pointerId }) {
    if (this.pointersDown.delete(pointerId)) this.noteInput();
  }

  noteInput() {
    this.lastInput = this.now;
    this.restedAt = Math.max(this.restedAt, this.now + this.rest);
  }

  /** Whether it is the second half of a double click, or of a double press of a key. @param {Press} press @param {number} gap */
  repeatsLast(press, gap) {
    const { last } = this;
    if (!last) return false;
    if ("code" in press) return "code" in last && last.code === press.code && gap < common.KEY_SECONDS;
    const slip = press.isFinger ? FINGER_SLIP : common.CLICK_SLIP;
    return "x" in last && Math.hypot(press.x - last.x, press.y - last.y) <= slip && gap < common.CLICK_SECONDS;
  }
}

export const debouncer = new Debouncer();
