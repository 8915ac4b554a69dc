/** One episode that a person plays, perhaps beside an agent's recording of the same seed. */

import { goAhead, hideCard, paragraph, showCard } from "./cards.js";
import { FIELD, common, grouped } from "./data.js";
import { debouncer } from "./debounce.js";
import { Engine, actionsOf } from "./engine.js";
import { FloodPresenter } from "./games/flood.js";
import { presenterFor } from "./games/presenters.js";
import { CONFIRM_KEYS, PAUSE_KEYS, actionFor } from "./hands.js";
import { speaker } from "./speaker.js";
import { hands, ownPane, rivalPane, setActivity, setPlaying } from "./stage.js";

const [COUNTDOWN, BEAT] = [3, 40]; // numbers, and the frames that each shows for
const COVER = [22, 30, 54];

/** An episode seed that is none of the test episodes'. */
export const randomSeed = () => BigInt(crypto.getRandomValues(new Uint32Array(1))[0]);

/** @implements {Activity} */
export class Match {
  /** @type {"waiting" | "countdown" | "playing" | "ended"} */
  state = "waiting";
  countdownFrames = 0;

  /**
   * A match that `isTimed` gives no time to think: its field is hidden whenever time stands still.
   * @param {Game} game @param {Setup} setup @param {bigint} seed
   * @param {{name: string, onEnd: () => void, isTimed?: boolean, rival?: {name: string, recording: Recording}}} options
   */
  constructor(game, setup, seed, { name, onEnd, isTimed = false, rival }) {
    this.name = name;
    this.onEnd = onEnd;
    this.hidesField = isTimed || game.isNight; // at night, a pause could make a flash last
    this.engine = new Engine(game).begin(setup.slot, seed);
    this.presenter = presenterFor(this.engine, setup, (effect, volume) => speaker.play(effect, volume));
    if (rival) {
      const engine = new Engine(game).restore({ record: rival.recording.record });
      this.rival = {
        name: rival.name,
        engine,
        next: actionsOf(rival.recording, engine),
        presenter: presenterFor(engine, rival.recording),
      };
    }
  }

  /** Put it on the stage, as it stands. */
  show() {
    setActivity(this, Boolean(this.rival));
    this.draw();
    return this;
  }

  /** Begin, or go on. A field that has been hidden needs a countdown. */
  resume(countsDown = this.hidesField || this.presenter.countsDown) {
    hideCard();
    setPlaying(true, this.presenter.pad());
    speaker.playTune(this.engine.game.tune);
    [this.state, this.countdownFrames] = [countsDown ? "countdown" : "playing", 0];
    this.presenter.takeControl(hands);
  }

  /** @param {Match["state"]} state */
  stop(state) {
    this.state = state;
    setPlaying(false);
  }

  pause() {
    speaker.playTune(null);
    if (this.state !== "playing" && this.state !== "countdown") return false;
    this.showPauseCard();
    return true;
  }

  showPauseCard() {
    this.stop("waiting");
    this.draw();
    showCard(
      { title: "Paused", isSudden: true },
      [],
      [
        { label: "Go on", act: () => this.resume(), keys: [...PAUSE_KEYS, ...CONFIRM_KEYS], note: "P or Esc" },
        { label: "End the game", act: () => this.endEarly(), keys: ["KeyR"], note: "R" },
      ],
    );
  }

  endEarly() {
    this.end();
  }

  end() {
    this.stop("ended");
    speaker.playTune(null);
    this.engine.playAll(() => null); // the rest of the last step
    this.rival?.engine.playAll(this.rival.next);
    for (const presenter of [this.presenter, this.rival?.presenter]) presenter?.refresh(true);
    this.draw();
    this.onEnd();
  }

  /** @param {string} code @param {boolean} isRepeat */
  key(code, isRepeat) {
    return PAUSE_KEYS.includes(code) && !isRepeat && this.pause();
  }

  tick() {
    if (this.state === "countdown") {
      if (this.countdownFrames < COUNTDOWN * BEAT) {
        if (this.countdownFrames++ % BEAT === 0) speaker.play("move");
        return true;
      }
      hands.forget();
      this.state = "playing";
    }
    if (this.state !== "playing") return false;
    const { engine, presenter, rival } = this;
    presenter.track(hands);
    if (engine.frameOfStep >= presenter.settings.frameskip) hands.forget(); // a fast-forward, in which no click can be meant
    if (!engine.playFrame(() => this.chooseAction())) return false;
    const awaitedChoice = presenter.awaitsChoice;
    const banner = presenter.advance();
    if (presenter.awaitsChoice !== awaitedChoice) {
      hands.forget();
      debouncer.changeScreen(presenter.awaitsChoice);
    }
    if (rival?.engine.playFrame(rival.next)) rival.presenter.advance();
    if (engine.isOver) this.end();
    else if (banner) {
      this.stop("waiting");
      const goOn = goAhead("Go on", () => this.resume(false));
      showCard({ ...banner, isSudden: true }, [paragraph(banner.text)], [goOn]);
    }
    return true;
  }

  chooseAction() {
    const control = this.presenter.steer(hands);
    hands.forget();
    return control && actionFor(control, this.engine.game, this.presenter.continuous);
  }

  draw() {
    const [{ presenter, rival, state }, { painter }] = [this, ownPane];
    const isHidden = this.hidesField && (state === "waiting" || state === "countdown");
    presenter.draw(painter); // even if it is then covered, so that its art is ready in time
    if (isHidden) painter.fill(COVER);
    if (state === "playing") presenter.drawAim(painter);
    if (state === "countdown") this.drawCountdown();
    ownPane.canvas.style.cursor = state === "playing" && !presenter.showsCursor ? "none" : "";
    ownPane.label(this.name, "", rival ? grouped(presenter.score) : "");
    if (!rival) return;
    rivalPane.label(rival.name, rival.engine.isOver ? "has finished" : "", grouped(rival.presenter.score));
    if (rival.presenter.isNight) {
      rivalPane.painter.fill(COVER); // its view would give away what yours hides
      rivalPane.painter.text("Hidden until you finish", FIELD / 2, FIELD / 2, 36, common.PALE);
    } else rival.presenter.draw(rivalPane.painter);
  }

  drawCountdown() {
    const [{ presenter }, { painter }, hints] = [this, ownPane, /** @type {string[]} */ ([])];
    let y = FIELD / 2;
    if (presenter instanceof FloodPresenter) {
      presenter.drawHandle(painter);
      y = presenter.marker[1] + (presenter.marker[1] > 260 ? -190 : 100);
      hints.push(document.body.classList.contains("touch") ? "Drag anywhere to move" : "Put the mouse on your marker");
      if (presenter.isNight && !this.engine.steps) hints.push("Lightning is about to show the field for a moment");
    }
    const width = Math.max(60, ...hints.map((hint) => painter.widthOf(hint, 22))) + 48;
    painter.panel([(FIELD - width) / 2, y - 56, width, 112 + 32 * hints.length], [14, 20, 42, 215], 18);
    painter.text(`${Math.max(COUNTDOWN - Math.floor(this.countdownFrames / BEAT), 1)}`, FIELD / 2, y, 84, common.GOLD);
    hints.forEach((hint, n) => painter.text(hint, FIELD / 2, y + 60 + 32 * n, 22));
  }
}
