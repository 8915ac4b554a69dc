// What Python tells a page, from game_data.py and pages.py, and the shapes that several modules share.

type Paint = number[]; // red, green, blue and, where it is not 255, alpha
type Point = [x: number, y: number];
type Box = [left: number, top: number, width: number, height: number];
type Bytes = Uint8Array<ArrayBuffer>;
type Control = [x: number, y: number, button: number];
type Action = number | number[]; // as the env takes it
type NextAction = () => Action | null; // null while there is none to take
type PlaySound = (effect: string, volume?: number) => void;
type Shape = ["fill" | "gradient" | "disc" | "panel" | "polygon" | "line" | "sprite", ...any[]];

interface Entity {
  kind: number;
  x: number;
  y: number;
  vx: number;
  vy: number;
  size: number;
  value: number;
}
interface Counter {
  text: string;
  icon?: number;
  paint?: Paint;
}
interface Message {
  title: string;
  text: string;
  tone?: "green" | "red";
}
interface Choice {
  label: string;
  act: () => void;
  keys?: string[];
  note?: string;
}

interface Rules {
  settings: Record<string, any>;
  continuous: boolean;
}
interface Setup extends Rules {
  slot: Bytes;
  instructions: { text: string; key?: string; icon?: number | null }[];
}
interface Recording extends Rules {
  record: Bytes;
  actions: Bytes;
  steps: number;
  seed: string;
  score: number;
  player: string;
}
interface Opponent {
  name: string;
  description: string;
  races: Recording[];
}
interface Clip {
  size: number;
  speed: number;
  first: number;
  frames: number | null;
}

interface Game {
  id: string;
  title: string;
  label: string;
  summary: string;
  group: { title: string; icon: number } | null;
  presenter: "" | "raindrop" | "flood" | "boomshine";
  tune: string;
  isNight: boolean;
  hasNightPicture: boolean;
  wasm: Bytes;
  pages: number;
  recordBytes: number;
  rows: number;
  controls: Control[];
  axes: number;
  background: Paint;
  kinds: Record<number, { name: string; shape: number; colour: Paint; opacity: number }>;
  player: number | null;
  benchmark: Setup; // on a study's page and a page to play on
  solo: Setup; // these three only on a page to play on
  ladder: Record<string, number>;
  opponents: Opponent[];
}

interface PageData {
  games: Game[];
  art: Record<string, any>; // for each presenter, its constants and the numbers of its drawings, from art.py
  drawings: Shape[][];
  sounds: Record<string, Bytes>;
  soundPeak: number;
  recording: Recording; // these two on a replay's page
  clip: Clip;
  study: Study;
}

interface Study {
  design: string; // a hash of what is played
  seeds: number[];
  post: string | null;
  finish: string | null;
  header: object;
  longestId: number;
  unfilledId: string; // a regular expression
}

/** What the clock drives. */
interface Activity {
  tick(): boolean; // one frame passes; say whether the picture has changed
  draw(): void;
  key?(code: string, isRepeat: boolean): boolean; // say whether the browser must leave the key alone
  pause?(): void;
  shown?(milliseconds: number): void; // the time since the last picture
}

interface StudyLogAbout {
  participant: string;
  design: string;
  post: string | null;
  isSent: boolean; // a server has accepted the whole file
}

interface StudyEpisode {
  id: string;
  episode_seed: number;
  settings: Record<string, any>;
  actions: Action[];
  score: number;
  terminated: boolean;
  started: string;
  ended: string | null;
  pauses: number;
  reloads: number;
  frame_times: Record<number, number>;
  device: { touch: boolean; field_pixels: number };
}
