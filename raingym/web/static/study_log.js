/**
 * What a participant has played of one study, kept in the browser from step to step, and the file that it becomes.
 *
 * Each of a log's keys is its prefix and then "about", "tab", or an episode's id and seed. Release 0.2 stored no
 * "about", so a log without one is of an unknown study. Its prefix ends in the participant's id.
 */

import { data } from "./data.js";
import { Engine } from "./engine.js";

const { study } = data;
const ID_PARAMETERS = ["participant", "PROLIFIC_PID", "workerId"];
const [UNFILLED_ID, MADE_UP_ID] = [new RegExp(study.unfilledId), /^anonymous-[a-z0-9]{8,14}$/];
const PAGE_PREFIX = `raingym study ${location.pathname} `;
const UNKNOWN_STUDY = "unknown";
const NAME_LETTERS = 40; // of an id, in its file's name

/** The test episodes, in their order. */
export const plan = data.games.flatMap((game) => study.seeds.map((seed, n) => ({ game, seed, number: n + 1 })));

/** The id in the page's address, if there is one. */
export const givenId = ID_PARAMETERS.map((name) => new URLSearchParams(location.search).get(name)?.trim()).find(
  (id) => id && !UNFILLED_ID.test(id),
);

/** @type {(key: string) => any} */
const readStored = (key) => JSON.parse(localStorage.getItem(key) ?? "null");

/** Each method throws where the browser will not store anything, or is full. */
export class StudyLog {
  /** @param {string} prefix @param {StudyLogAbout} about */
  constructor(prefix, about) {
    this.prefix = prefix;
    this.about = about;
    this.tabKey = `${prefix} tab`;
  }

  /** A log of this study, for the id in the address or for one that is made up. */
  static create() {
    const random = [...crypto.getRandomValues(new Uint32Array(2))].map((word) => word.toString(36).padStart(7, "0"));
    const participant = givenId ? shortened(givenId) : `anonymous-${random.join("")}`;
    const prefix = PAGE_PREFIX + JSON.stringify([study.design, study.post, participant]);
    return new StudyLog(prefix, { participant, design: study.design, post: study.post, isSent: false });
  }

  /** Those of every study at this address that may be the visitor's: of their id, or else of people with none. */
  static ofVisitor() {
    const logs = Object.keys(localStorage)
      .filter((key) => key.startsWith(PAGE_PREFIX) && key.endsWith(" tab"))
      .map((key) => key.slice(0, -" tab".length))
      .map((prefix) => new StudyLog(prefix, readStored(`${prefix} about`) ?? aboutOldLog(prefix)));
    const ids = givenId && [shortened(givenId), [...givenId].slice(0, study.longestId).join("")]; // as 0.2 cut it
    return logs.filter(({ about: { participant } }) =>
      ids ? ids.includes(participant) : MADE_UP_ID.test(participant) || UNFILLED_ID.test(participant),
    );
  }

  /** Whether it is of the study on this page. One of an unknown study is, if this study could have written it. */
  isOfThisStudy() {
    if (this.about.design !== UNKNOWN_STUDY)
      return this.about.design === study.design && this.about.post === study.post;
    const count = episodeKeys(this.prefix).length;
    const isAsLong = count <= plan.length && (readStored(`${this.prefix} posted`) ?? plan.length) === plan.length;
    return isAsLong && plan.slice(0, count).every(({ game, seed }) => isEpisodeOf(game, this.load(game.id, seed)));
  }

  /** Play on in it, in this tab. Where an unknown study sent its file is not known, so this one will send it too. */
  open() {
    const isSent = this.about.isSent && this.about.design === study.design;
    this.note({ design: study.design, post: study.post, isSent });
    localStorage.setItem(this.tabKey, `${Math.random()}`); // any other tab with this log sees that, and stops
    return this;
  }

  /** @param {Partial<StudyLogAbout>} news */
  note(news) {
    localStorage.setItem(`${this.prefix} about`, JSON.stringify(Object.assign(this.about, news)));
  }

  /** @param {string} id @param {number} seed @returns {StudyEpisode | null} */
  load(id, seed) {
    return readStored(`${this.prefix} ${id} ${seed}`);
  }

  /** @param {StudyEpisode} episode */
  save(episode) {
    localStorage.setItem(`${this.prefix} ${episode.id} ${episode.episode_seed}`, JSON.stringify(episode));
  }

  /** The first episode of the plan that has not ended. */
  next() {
    return plan.find(({ game, seed }) => !this.load(game.id, seed)?.ended);
  }

  /** All that it holds, game by game, in the order of play. @returns {StudyEpisode[]} */
  episodes() {
    const episodes = episodeKeys(this.prefix).map(readStored);
    episodes.sort((a, b) => a.episode_seed - b.episode_seed || Date.parse(a.started) - Date.parse(b.started));
    const ids = [...new Set([...plan.map(({ game }) => game.id), ...episodes.map(({ id }) => id)])];
    return ids.flatMap((id) => episodes.filter((episode) => episode.id === id));
  }

  /** The participant's file. participant.py reads it. */
  file() {
    const { participant, design } = this.about;
    return `${JSON.stringify({ ...study.header, study: design, participant, episodes: this.episodes() })}\n`;
  }

  /** No two logs share it, even on a disk that takes "Ann" for "ann". */
  fileName() {
    const letters = [...this.about.participant.replace(/[^\p{L}\p{M}\p{N}-]/gu, "_")].slice(0, NAME_LETTERS).join("");
    return `raingym-${letters}-${digestOf(`${this.prefix} ${this.episodes()[0]?.started}`)}.json`;
  }
}

/** @param {string} prefix */
function episodeKeys(prefix) {
  return Object.keys(localStorage).filter((key) => key.startsWith(`${prefix} `) && / \d+$/.test(key));
}

/** Release 0.2 noted how many episodes it had posted. @param {string} prefix @returns {StudyLogAbout} */
function aboutOldLog(prefix) {
  const isSent = readStored(`${prefix} posted`) === episodeKeys(prefix).length;
  return { participant: JSON.parse(prefix.slice(PAGE_PREFIX.length)), design: UNKNOWN_STUDY, post: null, isSent };
}

/** Whether it has the game's settings, and goes as it went. @param {Game} game @param {StudyEpisode | null} episode */
function isEpisodeOf(game, episode) {
  const { settings, slot } = game.benchmark;
  if (!episode || Object.entries(episode.settings).some(([name, value]) => settings[name] !== value)) return false;
  const engine = new Engine(game).begin(slot, BigInt(episode.episode_seed));
  engine.playAll(() => episode.actions[engine.steps] ?? null);
  const hasItsEnding = !episode.ended || (engine.score === episode.score && engine.isOver === episode.terminated);
  return engine.steps === episode.actions.length && hasItsEnding;
}

/** An id that a participant's file can hold, and that still differs from every other. @param {string} id */
function shortened(id) {
  const [letters, digest] = [[...id], digestOf(id)];
  return letters.length <= study.longestId ? id : letters.slice(0, study.longestId - digest.length).join("") + digest;
}

/** The 64-bit FNV-1a hash. A browser has its own only on https. @param {string} text */
function digestOf(text) {
  let hash = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(36);
}
