/** Shows a recording, with pause, speed and a slider. */

import { buttonOf, element, find } from "./cards.js";
import { FIELD, clamp, clockText, common, grouped } from "./data.js";
import { Engine, actionsOf } from "./engine.js";
import { presenterFor } from "./games/presenters.js";
import { ownPane, setActivity } from "./stage.js";

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8, 16];
const BETWEEN_SAVES = 600; // frames. The slider plays on from the last save before its place
const SECOND = common.FRAME_RATE;
/** @type {Record<string, number>} */
const JUMPS = { ArrowLeft: -5 * SECOND, ArrowRight: 5 * SECOND, Comma: -1, Period: 1, Home: -Infinity, End: Infinity };
const KEY_HELP = { Space: "pause", "← →": "5 seconds", ", .": "one frame", "Home End": "jump" };

/** @implements {Activity} */
export class Viewer {
  frame = 0;
  owed = 0;
  isPaused = false;
  isSliderHeld = false;

  /** @param {Game} game @param {Recording} recording @param {Clip} clip @param {(() => void)=} leave */
  constructor(game, recording, clip = { size: FIELD, speed: 1, first: 0, frames: null }, leave) {
    const engine = (this.engine = new Engine(game).restore({ record: recording.record }));
    this.recording = recording;
    this.leave = leave;
    this.next = actionsOf(recording, engine);
    this.presenter = presenterFor(engine, recording);
    this.saves = [engine.save()];
    const most = clip.first + (clip.frames ?? Infinity);
    while (this.frame < most && engine.playFrame(this.next))
      if (++this.frame % BETWEEN_SAVES === 0) this.saves.push(engine.save());
    this.first = clip.first;
    this.last = this.frame;

    this.playButton = buttonOf("", () => this.togglePause());
    this.slider = Object.assign(element("input", ""), {
      type: "range",
      min: this.first,
      max: this.last,
      ariaLabel: "Time",
    });
    this.slider.oninput = () => this.seek(this.slider.valueAsNumber);
    this.slider.onpointerdown = () => (this.isSliderHeld = true);
    this.slider.onpointerup = this.slider.onpointercancel = () => (this.isSliderHeld = false);
    const speeds = [...new Set([...SPEEDS, clip.speed])].sort((a, b) => a - b);
    this.speed = element(
      "select",
      "",
      ...speeds.map((speed) => new Option(`${speed}×`, `${speed}`, false, speed === clip.speed)),
    );
    this.speed.ariaLabel = "Speed";
    this.dayButton = game.isNight ? buttonOf("", () => this.seek(this.frame, !this.presenter.byDay)) : null;

    setActivity(this);
    const controls = [this.playButton, this.slider, this.speed, this.dayButton, leave && buttonOf("", leave, "Back")];
    const keys = Object.entries(KEY_HELP).map(([key, use]) => element("span", "", element("kbd", "", key), ` ${use}`));
    find("#transport").replaceChildren(element("div", "", ...controls), element("p", "keys-only", ...keys));
    find("#transport").hidden = false;
    this.seek(this.first);
  }

  get isStill() {
    return this.isPaused || this.frame >= this.last;
  }

  /** @param {number} frame */
  seek(frame, byDay = this.presenter.byDay) {
    this.frame = clamp(frame, this.first, this.last);
    this.engine.restore(this.saves[Math.floor(this.frame / BETWEEN_SAVES)]);
    for (let left = this.frame % BETWEEN_SAVES; left > 0; left--) this.engine.playFrame(this.next);
    this.presenter.refresh(byDay);
    this.draw();
  }

  togglePause() {
    this.isPaused = !this.isStill;
    this.seek(this.frame >= this.last ? this.first : this.frame);
  }

  /** @param {string} code @param {boolean} isRepeat */
  key(code, isRepeat) {
    if (code in JUMPS) {
      this.isPaused ||= Math.abs(JUMPS[code]) === 1;
      this.seek(this.frame + JUMPS[code]);
      return true;
    }
    if (isRepeat) return false;
    if (code === "Space" || code === "KeyP") this.togglePause();
    else if (code === "Escape") this.leave?.();
    return false;
  }

  tick() {
    if (this.isStill || this.isSliderHeld) return false;
    for (this.owed += Number(this.speed.value); this.owed >= 1 && !this.isStill; this.owed--, this.frame++) {
      this.engine.playFrame(this.next);
      this.presenter.advance();
    }
    this.owed %= 1;
    return true;
  }

  draw() {
    const [{ player }, { game }] = [this.recording, this.engine];
    const time = `${clockText(this.frame / SECOND)} / ${clockText(this.last / SECOND)}`;
    this.presenter.draw(ownPane.painter);
    ownPane.label(player ? `${game.title}: ${player}` : game.title, time, grouped(this.presenter.score));
    this.slider.valueAsNumber = this.frame;
    setText(this.playButton, this.frame >= this.last ? "Again" : this.isPaused ? "Play" : "Pause");
    if (this.dayButton) setText(this.dayButton, this.presenter.byDay ? "By night" : "By day");
  }
}

/** Only if it differs, since a button whose text is replaced while it is down can lose the click. @param {Node} node @param {string} text */
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}
