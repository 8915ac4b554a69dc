/** What a participant has played, kept in the browser from step to step, and the file that it becomes. */

import { data } from "./data.js";

const ID_PARAMETERS = ["participant", "PROLIFIC_PID", "workerId"];
const STORE_PREFIX = `raingym study ${location.pathname}`;

/** Each method throws where the browser will not store anything, or is full. */
export class StudyLog {
  constructor() {
    const query = new URLSearchParams(location.search);
    const given = ID_PARAMETERS.map((name) => query.get(name)?.trim()).find(Boolean);
    this.participant = [...(given ?? madeUpId())].slice(0, data.study.longestId).join("");
    this.prefix = `${STORE_PREFIX} ${JSON.stringify(this.participant)}`;
    this.plan = data.games.flatMap((game) => data.study.seeds.map((seed, n) => ({ game, seed, number: n + 1 })));
    this.tabKey = `${this.prefix} tab`;
    localStorage.setItem(this.tabKey, `${Math.random()}`); // any other tab with this study sees that, and stops
  }

  /** @param {string} id @param {number} seed @returns {StudyEpisode | null} */
  load(id, seed) {
    return JSON.parse(localStorage.getItem(`${this.prefix} ${id} ${seed}`) ?? "null");
  }

  /** @param {StudyEpisode} episode */
  save(episode) {
    localStorage.setItem(`${this.prefix} ${episode.id} ${episode.episode_seed}`, JSON.stringify(episode));
  }

  /** The first episode of the plan that has not ended. */
  next() {
    return this.plan.find(({ game, seed }) => !this.load(game.id, seed)?.ended);
  }

  get isPosted() {
    return localStorage.getItem(`${this.prefix} posted`) === `${this.plan.length}`;
  }

  notePosted() {
    localStorage.setItem(`${this.prefix} posted`, `${this.plan.length}`);
  }

  /** The participant's file. participant.py reads it. */
  file() {
    const episodes = this.plan.map(({ game, seed }) => this.load(game.id, seed)).filter(Boolean);
    return `${JSON.stringify({ ...data.study.header, participant: this.participant, episodes })}\n`;
  }
}

function madeUpId() {
  const random = [...crypto.getRandomValues(new Uint32Array(2))].map((word) => word.toString(36)).join("");
  const id = localStorage.getItem(STORE_PREFIX) ?? `anonymous-${random}`;
  localStorage.setItem(STORE_PREFIX, id);
  return id;
}
