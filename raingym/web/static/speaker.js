/** Plays the sounds that sounds.py packed. A browser allows none until the person has pressed or touched something. */

import { data } from "./data.js";

const VOLUME = 0.8; // leaves room for sounds that overlap

/** @param {Bytes} packed */
function wavFile(packed) {
  const words = new Int16Array(packed.length / 2);
  for (let n = 0, slope = 0, word = 0; n < words.length; n++) {
    slope = (slope + packed[n] + 256 * packed[words.length + n] - 128) & 0xffff;
    words[n] = word = (word + slope) & 0xffff;
  }
  return words.buffer;
}

class Speaker {
  /** @type {AudioContext | null} */
  context = null;
  /** @type {Map<string, AudioBuffer>} */
  buffers = new Map();
  /** @type {string | null} */
  tune = null;
  /** @type {AudioBufferSourceNode | undefined} */
  music;
  isMuted = false;

  /** Call it on any press or touch. */
  wake() {
    if (this.context) return void this.context.resume();
    const sounds = Object.entries(data.sounds);
    if (!sounds.length) return;
    const context = (this.context = new AudioContext());
    sounds.forEach(async ([name, packed]) => {
      this.buffers.set(name, await context.decodeAudioData(wavFile(packed)));
      if (name === this.tune) this.restartTune();
    });
  }

  /** @param {string} name */
  play(name, volume = 1, loop = false) {
    const [context, buffer] = [this.context, this.buffers.get(name)];
    if (!context || !buffer || this.isMuted) return;
    const source = new AudioBufferSourceNode(context, { buffer, loop });
    source
      .connect(new GainNode(context, { gain: (volume * VOLUME * 2 ** 15) / data.soundPeak }))
      .connect(context.destination);
    source.start();
    return source;
  }

  /** @param {string | null} tune */
  playTune(tune) {
    if (tune === this.tune) return;
    this.tune = tune;
    this.restartTune();
  }

  toggleMute() {
    this.isMuted = !this.isMuted;
    this.restartTune();
  }

  restartTune() {
    this.music?.stop();
    this.music = this.tune ? this.play(this.tune, 1, true) : undefined;
  }
}

export const speaker = new Speaker();
