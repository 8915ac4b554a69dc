/** The page of a study: for each game, instructions, practice and the test episodes. Then it hands in the file. */

import { element, instructionsOf, paragraph, showCard } from "./cards.js";
import { counted, data } from "./data.js";
import { CONFIRM_KEYS } from "./hands.js";
import { Match, randomSeed } from "./match.js";
import { speaker } from "./speaker.js";
import { hands, ownPane, setActivity } from "./stage.js";
import { StudyLog } from "./study_log.js";

const POST_TIMEOUT = 60_000; // ms
const LONGEST_FRAME = 1000; // ms; longer ones are counted with it
const { study } = data;
/** @type {StudyLog} */
let studyLog;

/** @type {(label: string, act: () => void) => Choice} */
const proceed = (label, act) => ({ label, act, keys: CONFIRM_KEYS, note: "Space" });

/** A test episode. Each step is stored before it is shown, so a reload goes on from the same place. */
class TestMatch extends Match {
  /** @param {Game} game @param {number} seed @param {number} number */
  constructor(game, seed, number) {
    const name = `Episode ${number} of ${study.seeds.length}`;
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
    if (!next) return handIn([paragraph(outcome.text)]);
    const left = studyLog.plan.length - studyLog.plan.indexOf(next);
    const rest = paragraph(
      `${counted(left, "episode")} to go. You may rest, or close this page and come back to it.`,
      "note",
    );
    const choice = next.number > 1 ? proceed("Next episode", startTest) : proceed("Next game", carryOn);
    showCard({ ...outcome, beside: true, isSudden: true }, [paragraph(outcome.text), rest], [choice]);
  }
}

/** Show whatever comes next, from what is stored. */
function carryOn() {
  const next = studyLog.next();
  if (!next) {
    showEmptyStage();
    return handIn([]);
  }
  const { game, seed, number } = next;
  if (number === 1 && !studyLog.load(game.id, seed)) {
    const match = newPractice(game);
    const plan = `First comes a practice game, which does not count. Then you will play ${counted(study.seeds.length, "test episode")}.`;
    const body = [...instructionsOf(game.benchmark, match.presenter.help()), paragraph(plan, "green")];
    return showCard({ title: game.title }, body, [proceed("Practise", () => match.resume())]);
  }
  const match = new TestMatch(game, seed, number).show();
  if (match.engine.isOver) return match.end();
  const place = `${match.name} ${match.engine.steps ? "goes on from where you left it" : "is next"}.`;
  const body = [paragraph(place, "green"), ...instructionsOf(game.benchmark, match.presenter.help())];
  showCard({ title: "Welcome back" }, body, [proceed("Go on", () => match.resume())]);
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

/** Post the file, or offer it. Only after one of those is there a way to the finish address. @param {Node[]} body */
async function handIn(body) {
  /** @type {(title: string, text: string, choices: Choice[], tone?: string) => void} */
  const say = (title, text, choices, tone) =>
    showCard({ title, tone, beside: true }, [...body, paragraph(text)], choices);
  const finish = () => location.assign(withParticipant(`${study.finish}`));
  const finishing = study.finish ? [{ label: "Finish", act: finish }] : [];
  const download = () => {
    downloadFile();
    const again = { label: "Download again", act: download };
    say(
      "Thank you!",
      "Please send the file that you have downloaded to whoever runs this study.",
      [...finishing, again],
      "green",
    );
  };
  const offer = { label: "Download the file", act: download };
  if (!study.post)
    return say("That was the last episode", "Your results are in one file. Please download it.", [offer]);
  if (!studyLog.isPosted) {
    say("Sending your results", "Please keep this page open.", []);
    try {
      // As plain text, so that a server on another site need not answer a preflight request.
      const options = /** @type {const} */ ({ method: "POST", redirect: "error", credentials: "same-origin" });
      const response = await fetch(withParticipant(study.post), {
        ...options,
        body: studyLog.file(),
        signal: AbortSignal.timeout(POST_TIMEOUT),
      });
      if (!response.ok) throw new Error(`The server answered with status ${response.status}.`);
      studyLog.notePosted();
    } catch (problem) {
      const cause =
        problem instanceof Error && problem.name === "Error" ? problem.message : "The server could not be reached.";
      return say(
        "Not sent yet",
        `${cause} Your results are safe in this browser.`,
        [proceed("Try again", () => handIn(body)), offer],
        "red",
      );
    }
  }
  say(
    "Thank you!",
    `Your results have been sent.${study.finish ? "" : " You may close this page."}`,
    finishing,
    "green",
  );
  if (study.finish) finish();
}

/** @param {string} url */
function withParticipant(url) {
  return url.replaceAll("{participant}", encodeURIComponent(studyLog.participant));
}

function downloadFile() {
  const href = URL.createObjectURL(new Blob([studyLog.file()], { type: "application/json" }));
  Object.assign(element("a", ""), {
    href,
    download: `raingym-${studyLog.participant.replace(/[^\w-]/g, "_")}.json`,
  }).click();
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
    proceed("Try again", retry),
    ...(studyLog ? [{ label: "Download what is saved", act: downloadFile }] : []),
  ]);
}

function openStudy() {
  try {
    studyLog = new StudyLog();
  } catch (problem) {
    showEmptyStage();
    return showCannotSave(problem, () => location.reload());
  }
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

openStudy();
