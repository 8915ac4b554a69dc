/** Places Flood's art and sounds, as its picture.py and its presenter do. */

import { FIELD, clamp, common, counted, data } from "../data.js";
import { LEFT, WHITE, faded } from "../painter.js";
import { FLASH, Presenter } from "./presenter.js";
/** @import { Scene } from "../engine.js" */
/** @import { Hands } from "../hands.js" */
/** @import { Painter } from "../painter.js" */

/** @type {(a: Point, b: Point) => number} */
const distanceBetween = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

export class FloodPresenter extends Presenter {
  art = data.art.flood;
  kinds = this.art.kinds;
  countsDown = true;
  /** From the pointer to the place that the marker makes for, while the pointer holds it. @type {Point | null} */
  gap = null;
  /** Where the mouse last was while it held the marker, or else where it lay when it lost hold. @type {Point | null} */
  mouse = null;
  /** Where the finger that holds the marker went down. @type {Point | null} */
  finger = null;

  /** @returns {Point} */
  get marker() {
    const { x, y } = this.scene.one(this.kinds.PLAYER);
    return [x, y];
  }

  get hasMouseSpeed() {
    return this.settings.max_speed > this.art.FASTEST_BY_KEY;
  }

  get showsCursor() {
    return !this.gap || !this.hasMouseSpeed;
  }

  get land() {
    const [rounds, level] = [this.art.lands, this.scene.value(this.kinds.LEVEL)];
    return rounds[Math.min(Math.floor(level / rounds[0].length), rounds.length - 1)][level % rounds[0].length];
  }

  /** @param {Scene} before @param {number} points */
  react(before, points) {
    const [
      {
        scene,
        marker: [x, y],
      },
      { LEVEL, WATER, UMBRELLA_HELD },
      { INK },
    ] = [this, this.kinds, this.art];
    if (points) {
      this.play(points > 1 ? "gem" : "treasure");
      this.splash(x, y, common.GOLD, 6);
      this.floatText(`+${points}`, x, y - 22, INK);
    }
    if (scene.value(LEVEL) !== before.value(LEVEL)) this.play("level");
    else if (scene.one(WATER).size < before.one(WATER).size) {
      this.play("sponge");
      this.floatText("Soaked up!", x, y - 22, INK);
    }
    if (scene.value(UMBRELLA_HELD) !== before.value(UMBRELLA_HELD)) {
      this.play(scene.value(UMBRELLA_HELD) ? "umbrella" : "splash");
      this.floatText(scene.value(UMBRELLA_HELD) ? "Umbrella!" : "Get out!", x, y - 26, INK);
    }
    if (this.engine.isOver) this.play("splash");
  }

  /** @param {Painter} painter */
  draw(painter) {
    super.draw(painter);
    const { DETAIL_RADIUS, RING_RADIUS, MARKER } = this.art;
    for (const { x, y, size } of this.scene.all(...this.kinds.PUDDLES)) {
      if (size < DETAIL_RADIUS) painter.disc(x, y, RING_RADIUS, faded(WHITE, (DETAIL_RADIUS - size) / 3), 2);
    }
    if (this.engine.isOver) painter.disc(...this.marker, 24, MARKER, 4);
  }

  /** @param {Painter} painter */
  drawPicture(painter) {
    const [{ scene, art, land, marker }, { PRIZES, PUDDLES, SHELTER, UMBRELLA_HELD }] = [this, this.kinds];
    const [puddles, shelter] = [scene.all(...PUDDLES), scene.value(SHELTER)];
    painter.backdrop(land.ground);
    this.drawCounters(painter, true);
    for (const { kind, x, y, size } of scene.all(...PRIZES)) painter.sprite(art.prizes[kind] ?? land.chest, x, y, size);
    this.drawPuddles(painter, puddles);
    this.drawCounters(painter, false);
    this.drawPuddles(
      painter,
      puddles.filter(({ y, size }) => size < art.SMALL_RADIUS && y - size < common.BOTTOM),
    );
    if (shelter) painter.disc(...marker, art.MARKER_RADIUS + 3 + shelter / 2, [...art.VIOLET, 130]);
    if (shelter || scene.value(UMBRELLA_HELD)) painter.disc(...marker, art.MARKER_RADIUS + 5, art.VIOLET, 3);
    painter.sprite(art.marker, ...marker, art.MARKER_RADIUS);
    if (this.isNight && this.game.hasNightPicture) this.drawNight(painter);
  }

  /** @param {Painter} painter @param {Entity[]} puddles */
  drawPuddles(painter, puddles) {
    const [{ DETAIL_RADIUS, SHORE, LARGEST_MARK, currents }, { deep, shore, waters, waves }] = [this.art, this.land];
    for (const { x, y, size } of puddles) painter.disc(x, y, size, size < DETAIL_RADIUS ? deep : shore);
    for (const { kind, x, y, vx, vy, size } of [...puddles].reverse()) {
      painter.disc(x, y, size - (size < DETAIL_RADIUS ? DETAIL_RADIUS / 2 : SHORE), waters[kind]);
      if (size < DETAIL_RADIUS) continue;
      const mark = Math.min(Math.round(size * 0.48), LARGEST_MARK);
      if (kind === this.kinds.PULSER)
        for (const ripple of [0.7, 1.4]) painter.disc(x, y, mark * ripple, [...WHITE, 190], 1.5);
      else if (kind !== this.kinds.DRIFTER) painter.sprite(waves, x, y, mark);
      else painter.sprite(currents.at(Math.round((Math.atan2(vy, vx) / (2 * Math.PI)) * currents.length)), x, y, mark);
    }
  }

  /** @param {Painter} painter @param {boolean} backed */
  drawCounters(painter, backed) {
    const [{ scene, art }, { SCORE, LEVEL, CLOCK, UMBRELLA_HELD }] = [this, this.kinds];
    const counters = [
      { text: `${scene.value(SCORE)}`, icon: art.chest },
      { text: `Level ${scene.value(LEVEL)}: ${this.land.name}` },
      { text: `${Math.ceil(scene.value(CLOCK) / common.FRAME_RATE)}`, icon: common.clock },
    ];
    if (scene.value(UMBRELLA_HELD)) counters.push({ text: "1", icon: art.umbrella });
    painter.counters(counters, common.MARGIN, LEFT, common.MARGIN, backed);
  }

  /** @param {Painter} painter */
  drawNight(painter) {
    /** @type {{DARK: Paint, LIGHTNING: Paint, glow: Paint[]}} */
    const { DARK, LIGHTNING, glow } = this.art;
    const [{ BAR_LENGTH, FLASH_FRAMES, LEAST_FLASH, LANTERN, FRINGE }, clock] = [
      this.art,
      this.scene.one(this.kinds.CLOCK),
    ];
    const age = clock.size ? Math.round((clock.value * BAR_LENGTH) / clock.size - clock.value) / FLASH_FRAMES : 1;
    const flash = age >= 1 ? 0 : LEAST_FLASH + (1 - LEAST_FLASH) * FLASH * (1 - age ** 2);
    const lit = glow.map((paint) => paint.map((part, n) => Math.max(part, DARK[n] + flash * (LIGHTNING[n] - DARK[n]))));
    painter.light(this.marker, LANTERN * FRINGE, lit);
    this.drawCounters(painter, false);
  }

  /** Before play, and until the mouse has hold: the marker, in a ring that says where to put the mouse. @param {Painter} painter */
  drawHandle(painter) {
    painter.sprite(this.art.marker, ...this.marker, this.art.MARKER_RADIUS);
    painter.disc(...this.marker, this.art.GRAB_RADIUS + 5 + 3 * Math.sin(performance.now() / 130), this.art.MARKER, 3);
  }

  /** @param {Painter} painter */
  drawAim(painter) {
    if (this.mouse && !this.gap && this.hasMouseSpeed) this.drawHandle(painter);
  }

  takeControl() {
    this.gap = this.mouse = this.finger = null;
  }

  /** A finger drags the marker from anywhere. The mouse must first be on it, so that it cannot jump into a puddle. @param {Hands} hands */
  track(hands) {
    const [{ pointer }, { GRAB_RADIUS, NUDGE, SLIP }] = [hands, this.art];
    if (!pointer || hands.arrows().some(Boolean)) return this.takeControl();
    /** @type {Point} */
    const toMarker = [this.marker[0] - pointer[0], this.marker[1] - pointer[1]];
    if (hands.isFinger) {
      if (this.finger !== hands.downAt) [this.finger, this.gap] = [hands.downAt, toMarker];
      return;
    }
    const moved = distanceBetween(pointer, (this.mouse ??= pointer));
    if (this.gap) {
      const share = Math.max(1 - (SLIP * moved) / (Math.hypot(...this.gap) || 1), 0);
      this.gap = [this.gap[0] * share, this.gap[1] * share];
    } else if (Math.hypot(...toMarker) <= GRAB_RADIUS) this.gap = toMarker;
    else if (!this.hasMouseSpeed && moved > NUDGE) this.gap = [0, 0]; // it walks, so it cannot jump
    if (this.gap) this.mouse = pointer;
  }

  /** @param {Hands} hands @returns {Control} */
  steer(hands) {
    const [[x, y], { pointer }, { gap, marker }, speed] = [hands.arrows(), hands, this, this.settings.max_speed];
    if (x || y) {
      const share = this.hasMouseSpeed ? this.art.KEY_SPEED / speed / Math.hypot(x, y) : 1;
      return [x * share, y * share, 0];
    }
    if (!pointer || !gap) return [0, 0, 0];
    const [dx, dy] = [0, 1].map((axis) => clamp(pointer[axis] + gap[axis], 0, FIELD) - marker[axis]);
    const stride = Math.max(speed * this.settings.frameskip, Math.abs(dx), Math.abs(dy));
    return [dx / stride, dy / stride, 0];
  }

  pad() {
    return [];
  }

  help() {
    return { touch: "Drag anywhere, even under the field, and your marker moves the same way." };
  }

  outcome() {
    const level = this.scene.value(this.kinds.LEVEL);
    return this.ending("The water got you", `You reached level ${level}, with ${counted(this.score, "point")}.`);
  }
}
