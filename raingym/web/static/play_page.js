/** The page on which to play: a menu, and then games alone or against an agent. */

import { buttonOf, element, find, goAhead, goBack, iconOf, instructionsOf, paragraph, showCard } from "./cards.js";
import { data, grouped } from "./data.js";
import { Engine, actionsOf } from "./engine.js";
import { presenterFor } from "./games/presenters.js";
import { bestOf, ladderOf, medalOf, noteBest } from "./ladder.js";
import { Match, randomSeed } from "./match.js";
import { Painter } from "./painter.js";
import { speaker } from "./speaker.js";
import { setActivity } from "./stage.js";
import { Viewer } from "./viewer.js";

const [THUMBNAIL_SIDE, THUMBNAIL_FRAME] = [92, 420];
const MEANS = "The agents' scores are their means over the test episodes";

const menuChoices = data.games.length > 1 ? [goBack(showMenu, "All games")] : [];

function showMenu() {
  /** @type {Map<string, HTMLElement>} */
  const columns = new Map();
  for (const game of data.games) {
    const [title, best] = [game.group?.title ?? "Other games", bestOf(game.id)];
    const column =
      columns.get(title) ?? element("section", "", element("h2", "", game.group && iconOf(game.group.icon), title));
    const notes = [
      element("small", "", game.summary),
      best > 0 && element("small", "green", `Your best: ${grouped(best)}`),
    ];
    column.append(buttonOf("tile", () => openGame(game), thumbnailOf(game), element("span", "", game.label, ...notes)));
    columns.set(title, column);
  }
  const heading = [element("h1", "", "raingym"), paragraph("Arcade games for reinforcement learning, and for people.")];
  find("#menu").replaceChildren(...heading, element("div", "columns", ...columns.values()));
  setActivity(null);
}

/** A moment of the strongest agent's play. @param {Game} game */
function thumbnailOf(game) {
  const [engine, recording] = [new Engine(game).begin(game.solo.slot, 0n), game.opponents.at(-1)?.races[0]];
  const next = recording ? actionsOf(recording, engine.restore({ record: recording.record })) : () => 0;
  for (let frame = 0; frame < THUMBNAIL_FRAME; frame++) engine.playFrame(next);
  const painter = new Painter(2 * THUMBNAIL_SIDE);
  presenterFor(engine, game.solo).drawPicture(painter);
  return painter.canvas;
}

/** @param {Game} game */
function newSoloMatch(game) {
  /** @type {Match} */
  const match = new Match(game, game.solo, randomSeed(), {
    name: game.title,
    onEnd: () => showSoloResult(game, match),
  });
  return match.show();
}

/** @param {Game} game */
function otherChoices(game) {
  const race = { label: "Race an agent", act: () => showOpponents(game), keys: ["KeyV"], note: "V" };
  return [...(game.opponents.length ? [race] : []), ...menuChoices];
}

/** @param {Game} game */
function openGame(game) {
  const [match, best] = [newSoloMatch(game), bestOf(game.id)];
  const body = [
    ...(best ? [paragraph(`Your best is ${grouped(best)}.`, "green")] : []),
    ...instructionsOf(game.solo, match.presenter.help()),
  ];
  showCard({ title: game.title }, body, [goAhead("Play", () => match.resume()), ...otherChoices(game)]);
}

/** Keep a score, and say which best it is or is not. @param {string} name @param {string} description @param {number} score */
function bestLine(name, description, score) {
  const old = bestOf(name);
  noteBest(name, score);
  if (score > old)
    return [paragraph(`A new best for ${description}${old ? `, up from ${grouped(old)}` : ""}!`, "green")];
  return old ? [paragraph(`Your best for ${description} is ${grouped(old)}.`, "note")] : [];
}

/** @param {Game} game @param {Match} match */
function showSoloResult(game, { presenter }) {
  const [outcome, { score }] = [presenter.outcome(), presenter];
  speaker.play(outcome.tone === "green" ? "win" : score > bestOf(game.id) ? "level" : "lose");
  const ladder = ladderOf(game, score, `${MEANS}. You had finer controls than they do; a race is on their terms.`);
  showCard(
    { ...outcome, beside: true, isSudden: true },
    [paragraph(outcome.text), ...bestLine(game.id, game.title, score), ...ladder],
    [goAhead("Play again", () => newSoloMatch(game).resume()), ...otherChoices(game)],
  );
}

/** @param {Game} game */
function showOpponents(game) {
  const rows = game.opponents.map((opponent) => {
    const [{ name, description }, medal] = [opponent, medalOf(game, opponent.name)];
    const notes = [`${description}.`, medal && `Its mean score is ${grouped(+game.ladder[name].toFixed(1))}.`];
    const isBeaten = bestOf(`${game.id} beat ${name}`) > 0 && element("small", "green", "Beaten");
    const text = element("span", "", name, element("small", "", notes.filter(Boolean).join(" ")));
    return buttonOf("with-icon", () => openRace(game, opponent), medal && iconOf(medal[1]), text, isBeaten);
  });
  const terms = paragraph("You play the agent's episode, and your controls are as coarse as its own.", "note");
  showCard({ title: "Race an agent" }, [terms, ...rows], [goBack(() => openGame(game))]);
}

/** @param {Game} game @param {Opponent} opponent @param {number} number which of its races */
function newRace(game, opponent, number) {
  const [recording, onEnd] = [opponent.races[number], () => showRaceResult(game, opponent, number, match)];
  /** @type {Match} */
  const match = new Match(game, game.benchmark, BigInt(recording.seed), {
    name: "You",
    onEnd,
    rival: { name: opponent.name, recording },
  });
  return match.show();
}

/** @param {Game} game @param {Opponent} opponent */
function openRace(game, opponent) {
  const match = newRace(game, opponent, 0);
  showCard(
    { title: `${game.title} against ${opponent.name}` },
    instructionsOf(game.benchmark, match.presenter.help()),
    [goAhead("Start", () => match.resume(true)), goBack(() => showOpponents(game))],
  );
}

/** @param {Game} game @param {Opponent} opponent @param {number} number @param {Match} match */
function showRaceResult(game, opponent, number, match) {
  const [{ name, races }, { score }, medal] = [opponent, match.presenter, medalOf(game, opponent.name)];
  const [lead, ending] = [score - races[number].score, match.presenter.outcome()];
  const verdict =
    lead > 0
      ? { title: "You win!", tone: "green" }
      : lead
        ? { title: `${name} wins`, tone: "red" }
        : { title: "A draw" };
  const cause = ending.tone === "green" ? "" : `${ending.title}. `;
  const body = [
    paragraph(`${cause}You scored ${grouped(score)} to its ${grouped(races[number].score)}.`),
    ...(lead > 0 && medal ? [element("p", "with-icon", iconOf(medal[1]), `A medal for beating ${name}`)] : []),
    ...bestLine(`${game.id} race`, `${game.title} in a race`, score),
    ...ladderOf(game, score, `${MEANS}.`),
  ];
  noteBest(`${game.id} beat ${name}`, +(lead > 0));
  speaker.play(lead > 0 ? "win" : "lose");
  const play = (/** @type {number} */ next) => () => newRace(game, opponent, next % races.length).resume(true);
  const choices = [
    goAhead("Same episode", play(number)),
    ...(races.length > 1 ? [{ label: "Next episode", act: play(number + 1), keys: ["KeyN"], note: "N" }] : []),
    {
      label: "View its game",
      act: () => new Viewer(game, races[number], undefined, showAgain),
      keys: ["KeyV"],
      note: "V",
    },
    goBack(() => openGame(game)),
  ];
  function showAgain() {
    match.show();
    showCard({ ...verdict, beside: true, isSudden: true }, body, choices);
  }
  showAgain();
}

if (data.games.length > 1) showMenu();
else openGame(data.games[0]);
