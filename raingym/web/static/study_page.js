/** The page of a study: for each game, instructions, practice and the test episodes. Then it hands in the file. */

import { goAhead, instructionsOf, paragraph, showCard } from "./cards.js";
import { counted, data } from "./data.js";
import { CONFIRM_KEYS } from "./hands.js";
import { Match, randomSeed } from "./match.js";
import { speaker } from "./speaker.js";
import { hands, ownPane, setActivity } from "./stage.js";
import { StudyLog, givenId, plan } from "./study_log.js";
import { downloadFile, handIn, offerOf, rowsOf } from "./study_results.js";

const LONGEST_FRAME = 1000; // ms; longer ones are counted with it
/** @type {StudyLog} */
let studyLog;
/** The visitor's logs of other studies, which no server has accepted. @type {StudyLog[]} */
let earlierLogs = [];

/** A test episode. Each step is stored before it is shown, so a reload goes on from the same place. */
class TestMatch extends Match {
  /** @param {Game} game @param {number} seed @param {number} number */
  constructor(game, seed, number) {
    const name = `Episode ${number} of ${data.study.seeds.length}`;
    super(game, game.benchmark, BigInt(seed), { name, isTimed: true, onEnd: () => this.finish() });
    const stored = studyLog.load(game.id, seed);
    /** @type {StudyEpisode} */
    this.episode = stored ?? {
      ...{ id: game.id, episode_seed: seed, settings: game.benchmark.settings, score: 0, terminated: false },
      ...{ started: new Date().toISOString(), ended: null, pauses: 0, reloads: 0, frame_times: {} },
      ...{ device: { touch: false, field_pixels: 0 }, actions: [] },
    };
    this.episode.reloads += +Boolean(stored);
    this.engine.playAll(() => this.episode.actions[this.engine.steps] ?? null);
    this.presenter.refresh();
  }

  chooseAction() {
    const action = super.chooseAction();
    if (action === null) return null;
    this.episode.actions.push(action);
    if (this.store(() => this.resume())) return action;
    this.episode.actions.pop();
    return null;
  }

  /** Say whether the episode could be stored. If not, play stops at a card that offers to `retry`. @param {() => void} retry */
  store(retry) {
    this.episode.device = {
      touch: this.episode.device.touch || hands.isFinger,
      field_pixels: ownPane.canvas.clientWidth,
    };
    try {
      studyLog.save(this.episode);
      return true;
    } catch (problem) {
      if (this.state !== "ended") this.stop("waiting");
      this.draw();
      showCannotSave(problem, retry);
      return false;
    }
  }

  /** @param {number} milliseconds */
  shown(milliseconds) {
    const [times, time] = [this.episode.frame_times, Math.min(Math.round(milliseconds), LONGEST_FRAME)];
    if (this.state === "playing") times[time] = (times[time] ?? 0) + 1;
  }

  pause() {
    if (!super.pause()) return false;
    this.episode.pauses++;
    this.store(() => this.resume());
    return true;
  }

  /** Only Y or a click says yes, so no repeated key can. */
  endEarly() {
    const loss = paragraph("It will be recorded as unfinished, and you cannot play it again.");
    showCard(
      { title: "End this episode?", tone: "red", isSudden: true },
      [loss],
      [
        { label: "Go back", act: () => this.showPauseCard(), keys: ["Escape", ...CONFIRM_KEYS], note: "Esc" },
        { label: "End it", act: () => this.end(), keys: ["KeyY"], note: "Y" },
      ],
    );
  }

  finish() {
    Object.assign(this.episode, {
      score: this.engine.score,
      terminated: this.engine.isOver,
      ended: new Date().toISOString(),
    });
    if (!this.store(() => this.finish())) return;
    const [outcome, next] = [this.presenter.outcome(), studyLog.next()];
    speaker.play(outcome.tone === "green" ? "win" : "level");
    if (!next) return handIn(studyLog, earlierLogs, [paragraph(outcome.text)]);
    const left = plan.length - plan.indexOf(next);
    const rest = paragraph(
      `${counted(left, "episode")} to go. You may rest, or close this page and come back to it.`,
      "note",
    );
    const choice = next.number > 1 ? goAhead("Next episode", startTest) : goAhead("Next game", carryOn);
    showCard({ ...outcome, beside: true, isSudden: true }, [paragraph(outcome.text), rest], [choice]);
  }
}

/** Show whatever comes next, from what is stored. */
function carryOn() {
  const next = studyLog.next();
  if (!next) {
    showEmptyStage();
    return handIn(studyLog, earlierLogs, []);
  }
  const { game, seed, number } = next;
  ownPane.element.hidden = false;
  if (number === 1 && !studyLog.load(game.id, seed)) {
    const match = newPractice(game);
    const coming = `First comes a practice game, which does not count. Then you will play ${counted(data.study.seeds.length, "test episode")}.`;
    const body = [...instructionsOf(game.benchmark, match.presenter.help()), paragraph(coming, "green")];
    return showWithOffer(
      game.title,
      body,
      goAhead("Practise", () => match.resume()),
    );
  }
  const match = new TestMatch(game, seed, number).show();
  if (match.engine.isOver) return match.end();
  const place = `${match.name} ${match.engine.steps ? "goes on from where you left it" : "is next"}.`;
  const body = [paragraph(place, "green"), ...instructionsOf(game.benchmark, match.presenter.help())];
  showWithOffer(
    "Welcome back",
    body,
    goAhead("Go on", () => match.resume()),
  );
}

/** @param {string} title @param {Node[]} body @param {Choice} choice */
function showWithOffer(title, body, choice) {
  showCard({ title }, [...offerOf(earlierLogs, () => showWithOffer(title, body, choice)), ...body], [choice]);
}

/** @param {Game} game */
function newPractice(game) {
  const onEnd = () => {
    const [outcome, warning] = [
      match.presenter.outcome(),
      "Each test episode is played once, so begin when you are ready.",
    ];
    showCard(
      { ...outcome, beside: true, isSudden: true },
      [paragraph(outcome.text), paragraph(warning, "note")],
      [
        { label: "Practise again", act: () => newPractice(game).resume(), keys: ["Space"], note: "Space" },
        { label: "Begin the test", act: startTest, keys: ["Enter", "NumpadEnter"], note: "Enter" },
      ],
    );
  };
  /** @type {Match} */
  const match = new Match(game, game.benchmark, randomSeed(), { name: "Practice", isTimed: true, onEnd });
  return match.show();
}

function startTest() {
  const next = studyLog.next();
  if (next) new TestMatch(next.game, next.seed, next.number).show().resume();
}

function showEmptyStage() {
  speaker.playTune(null);
  setActivity({ tick: () => false, draw() {} });
  ownPane.element.hidden = true;
}

/** @param {unknown} problem @param {() => void} retry */
function showCannotSave(problem, retry) {
  const advice =
    "This browser will not store your progress. Please allow this site to store data, or tell whoever runs this study.";
  const body = [paragraph(advice), paragraph(`${problem}`, "note")];
  showCard({ title: "Cannot save", tone: "red", isSudden: true }, body, [
    goAhead("Try again", retry),
    ...(studyLog ? [{ label: "Download what is saved", act: () => downloadFile(studyLog) }] : []),
  ]);
}

/** Do something that needs the browser's storage before play has begun. @param {() => void} act */
function withStorage(act) {
  try {
    act();
  } catch (problem) {
    if (!(problem instanceof DOMException)) throw problem;
    showEmptyStage();
    showCannotSave(problem, () => location.reload());
  }
}

/** @param {StudyLog} log */
function playIn(log) {
  studyLog = log.open();
  addEventListener("storage", ({ key }) => {
    if (key !== studyLog.tabKey) return;
    showEmptyStage();
    const here = { label: "Go on here", act: () => location.reload() };
    showCard(
      { title: "Open in another tab" },
      [paragraph("This study can only be played in one tab at a time.")],
      [here],
    );
  });
  carryOn();
}

/** With no id in the address, only the visitor knows whose the stored progress is. */
function openStudy() {
  const logs = StudyLog.ofVisitor();
  const own = logs.filter((log) => log.isOfThisStudy());
  const begun = own.filter((log) => log.episodes().length);
  const fresh = own.find((log) => log.about.design === data.study.design && !begun.includes(log)) ?? StudyLog.create();
  const reachable = givenId ? begun.slice(0, 1) : begun;
  earlierLogs = logs.filter((log) => !reachable.includes(log) && !log.about.isSent && log.episodes().length);
  if (givenId || !begun.length) return playIn(begun[0] ?? fresh);
  const choose = (/** @type {StudyLog} */ log) => withStorage(() => playIn(log));
  showEmptyStage();
  showCard(
    { title: "Have you played here before?" },
    [paragraph("Someone has begun this study in this browser."), ...rowsOf(begun, "That was me", choose)],
    [{ label: "No, I am new", act: () => choose(fresh) }],
  );
}

withStorage(openStudy);
