/** The ladder of the agents' measured scores, the medals, and the best scores that this browser keeps. */

import { element, paragraph } from "./cards.js";
import { common, grouped } from "./data.js";
import { cssColour } from "./painter.js";

/** The colour and the drawing of an agent's medal, if it is on the ladder. @type {(game: Game, agent: string) => [Paint, number] | null} */
export function medalOf({ ladder }, agent) {
  if (!Object.hasOwn(ladder, agent)) return null;
  return common.medals[
    Math.min(Object.values(ladder).filter((mean) => mean < ladder[agent]).length, common.medals.length - 1)
  ];
}

/** The agents' means with a person's score among them, the highest first. @param {Game} game @param {number} score @param {string} note */
export function ladderOf(game, score, note) {
  const rungs = Object.entries(game.ladder).map(([name, mean]) => ({ name, mean, colour: medalOf(game, name)?.[0] }));
  if (!rungs.length) return [];
  rungs.push({ name: "You", mean: score, colour: undefined });
  rungs.sort((a, b) => b.mean - a.mean);
  const cells = rungs.flatMap(({ name, mean, colour }) => {
    const [bar, width] = [element("i", ""), `calc((100% - 64px) * ${Math.max(mean, 0) / Math.max(rungs[0].mean, 1)})`];
    Object.assign(bar.style, { width, background: cssColour(colour ?? common.GREEN) });
    return [element(colour ? "span" : "b", "", name), element("div", "", bar, grouped(+mean.toFixed(1)))];
  });
  return [element("div", "ladder", ...cells), paragraph(note, "note")];
}

/** For a browser that stores nothing. @type {Map<string, number>} */
const bestOfThisVisit = new Map();

/** The highest number that has been noted under a name, or 0. @param {string} name */
export function bestOf(name) {
  const own = bestOfThisVisit.get(name) ?? 0;
  try {
    return Math.max(own, Number(localStorage.getItem(`raingym best ${name}`)) || 0); // which any tab may have raised
  } catch {
    return own;
  }
}

/** @param {string} name @param {number} score */
export function noteBest(name, score) {
  bestOfThisVisit.set(name, Math.max(score, bestOf(name)));
  try {
    localStorage.setItem(`raingym best ${name}`, `${bestOf(name)}`);
  } catch {
    // It lasts for this visit.
  }
}
