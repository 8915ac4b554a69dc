/** Places Boomshine's art and sounds, as its picture.py and its presenter do. */

import { FIELD, clamp, common, counted, data } from "../data.js";
import { CONFIRM_KEYS } from "../hands.js";
import { BLACK, LEFT, RIGHT, WHITE } from "../painter.js";
import { Presenter, clickControl } from "./presenter.js";
/** @import { Scene } from "../engine.js" */
/** @import { Hands } from "../hands.js" */
/** @import { Painter } from "../painter.js" */

export class BoomshinePresenter extends Presenter {
  art = data.art.boomshine;
  kinds = this.art.kinds;
  isCampaign = "levels" in this.settings;
  /** The bubbles burst since no burst was alive. */
  chain = 0;
  /** Where the keyboard would click, once it has been used. @type {Point | null} */
  aim = null;
  /** @type {Point | null} */
  pointer = null;

  /** @param {Scene} before @returns {Message | void} */
  react(before) {
    const [{ scene }, { LEVEL, LIVES, CLICK, COUNT, GOAL, BUBBLE, BURST, GOLD, MINE }] = [this, this.kinds];
    if ([LEVEL, LIVES].some((kind) => scene.value(kind) !== before.value(kind))) {
      this.chain = 0;
      return this.engine.isOver ? undefined : this.banner(before);
    }
    const [count, goal] = [scene.value(COUNT), scene.value(GOAL)];
    if (scene.all(CLICK).length > before.all(CLICK).length) this.play("catch", 0.6);
    if (count > before.value(COUNT)) {
      const bubbles = count + scene.all(BUBBLE, GOLD).length; // a chain of them all climbs the whole scale
      this.play(`chime${Math.floor(this.chain * Math.min(this.art.CHIMES / bubbles, 1))}`);
      this.chain += count - before.value(COUNT);
    } else if (!scene.all(BURST, CLICK).length) this.chain = 0;
    if (before.value(COUNT) < goal && goal <= count) {
      this.play("level");
      this.floatText("Goal reached!", FIELD / 2, 96, common.GREEN);
    }
    // A bounce changes only the signs of a piece's velocity, so its speeds tell it from the others.
    const mark = (/** @type {Entity} */ { kind, vx, vy }) => `${kind} ${Math.abs(vx)} ${Math.abs(vy)}`;
    const remaining = new Set(scene.all(GOLD, MINE).map(mark));
    for (const { kind, x, y, value } of before.all(GOLD, MINE).filter((piece) => !remaining.has(mark(piece)))) {
      this.play(kind === GOLD ? "gem" : "mine");
      if (kind === MINE) this.splash(x, y, common.RED, 10);
      this.floatText(
        kind === GOLD ? `+${value} and a click` : `${value}`,
        x,
        y,
        kind === GOLD ? common.GOLD : common.RED,
      );
    }
  }

  /** The next level is laid already, so play stops to say how the last one went. @param {Scene} before @returns {Message} */
  banner(before) {
    const [{ scene }, { LEVEL, LIVES, GOAL, BUBBLE, GOLD }] = [this, this.kinds];
    const [level, isCleared] = [scene.value(LEVEL), scene.value(LEVEL) > before.value(LEVEL)];
    const coming = `In level ${level}, burst ${scene.value(GOAL)} of ${scene.all(BUBBLE, GOLD).length}.`;
    this.play(isCleared ? "win" : "lose", 0.7);
    if (isCleared)
      return { title: `Level ${level - 1} cleared`, text: `${this.tally(before)} ${coming}`, tone: "green" };
    const lives = counted(scene.value(LIVES), "life", "lives");
    return { title: "Not enough", text: `${this.tally(before)} You have ${lives} left. ${coming}`, tone: "red" };
  }

  /** @param {Scene} scene */
  tally(scene) {
    return `You burst ${counted(scene.value(this.kinds.COUNT), "bubble")}, and the goal was ${scene.value(this.kinds.GOAL)}.`;
  }

  /** @param {Painter} painter */
  drawPicture(painter) {
    const [{ scene, art, isCampaign }, { BURST, CLICK, BUBBLE, GOLD, MINE }] = [this, this.kinds];
    const hue = (/** @type {number} */ number) => Math.abs(Math.trunc(number * 997)) % art.COLOURS.length;
    if (isCampaign) painter.backdrop(art.deep);
    else painter.fill(BLACK);
    for (const { kind, x, y, size } of scene.all(BURST, CLICK)) {
      const paint = kind === BURST ? art.COLOURS[hue(x + y)] : WHITE;
      painter.disc(x, y, size, isCampaign ? [...paint, art.BURST_ALPHA] : art.CLASSIC_BUBBLE);
    }
    for (const { x, y, vx, vy, size } of scene.all(BUBBLE)) {
      painter.sprite(isCampaign ? art.bubbles[hue(Math.abs(vx) + Math.abs(vy))] : art.plain_bubble, x, y, size);
    }
    this.drawCounters(painter);
    for (const { kind, x, y, size } of scene.all(GOLD, MINE))
      painter.sprite(kind === GOLD ? art.gold : art.mine, x, y, size);
  }

  /** @param {Painter} painter */
  drawCounters(painter) {
    const [{ scene, art, isCampaign }, { COUNT, GOAL, CLICKS, CLOCK, SCORE, LEVEL, LIVES }] = [this, this.kinds];
    const [count, goal, clicks] = [COUNT, GOAL, CLICKS].map((kind) => scene.value(kind));
    const seconds = Math.ceil(scene.value(CLOCK) / common.FRAME_RATE);
    const left = [
      {
        text: `${count} / ${goal}`,
        icon: isCampaign ? art.bubble : art.plain_bubble,
        paint: count >= goal ? common.GREEN : WHITE,
      },
      { text: clicks < 0 ? "Free play" : `${clicks}`, icon: art.cursor, paint: clicks ? WHITE : common.PALE },
    ];
    if (clicks && seconds <= art.HURRY_SECONDS)
      left.push({ text: `${seconds}`, icon: common.clock, paint: common.RED });
    painter.counters(left, common.MARGIN, LEFT);
    const right = [`Score ${scene.value(SCORE)}`, `Level ${scene.value(LEVEL)}`].map((text) => ({ text }));
    const lives = { text: `${scene.value(LIVES)}`, icon: common.heart };
    if (isCampaign) painter.counters([...right, lives], FIELD - common.MARGIN, RIGHT);
  }

  /** @param {Painter} painter */
  drawAim(painter) {
    if (!this.continuous) this.drawGrid(painter, this.aim ?? this.pointer);
    else if (this.aim) painter.sprite(common.crosshair, ...this.aim, 14);
  }

  /** @param {Hands} hands */
  track(hands) {
    const [[dx, dy], [x, y], speed] = [hands.arrows(), this.aim ?? [FIELD / 2, FIELD / 2], this.art.AIM_SPEED];
    this.pointer = hands.pointer;
    if (dx || dy) this.aim = [clamp(x + dx * speed, 0, FIELD), clamp(y + dy * speed, 0, FIELD)];
    else if (hands.pointer) this.aim = null;
    if (hands.tapped(CONFIRM_KEYS)) hands.clicks.push(this.aim ?? hands.pointer ?? [x, y]);
    hands.pressed = [];
  }

  /** @param {Hands} hands @returns {Control} */
  steer(hands) {
    return clickControl(hands.clicks) ?? [0, 0, 0];
  }

  pad() {
    return [];
  }

  help() {
    return {
      touch: `Tap to start a burst, ${this.continuous ? "anywhere" : "at the centre of that cell of the grid"}.`,
    };
  }

  outcome() {
    // In Classic no burst is taken back, so to reach the goal is to win, however it ends.
    if (!this.isCampaign)
      return this.ending("Short of the goal", this.tally(this.scene), this.score >= this.settings.goal);
    const reached = this.engine.isSuccess
      ? "cleared every level"
      : `reached level ${this.scene.value(this.kinds.LEVEL)}`;
    return this.ending("Out of lives", `You ${reached}, with ${counted(this.score, "point")}.`);
  }
}
