/** The fields, the clock and the events. One activity at a time has them. */

import { answerCard, cardElement, choiceFor, element, find, hideCard, showCard, paragraph } from "./cards.js";
import { FIELD, common, data } from "./data.js";
import { debouncer } from "./debounce.js";
import { ARROW_KEYS, CONFIRM_KEYS, Hands, PAUSE_KEYS, STEERING_KEYS, shortcutOf } from "./hands.js";
import { Painter } from "./painter.js";
import { speaker } from "./speaker.js";

const MAX_LAG = 100; // ms; a page that has fallen further behind than this does not hurry to catch up
const MOST_PIXELS = 1400; // a side. More would cost time, and look no sharper
/** @type {Record<string, number>} */
const FOCUS_STEPS = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 };

/** A field, and the bar above it. */
class Pane {
  /** @param {string} selector */
  constructor(selector) {
    this.element = find(selector);
    this.parts = ["h1", "span", "output"].map((part) => find(`${selector} ${part}`));
    this.canvas = /** @type {HTMLCanvasElement} */ (find(`${selector} canvas`));
    this.painter = new Painter(FIELD, this.canvas);
    new ResizeObserver(() => {
      const side = Math.min(Math.round(this.canvas.clientWidth * devicePixelRatio), MOST_PIXELS);
      if (!side || side === this.canvas.width) return;
      this.painter.resize(side);
      activity?.draw();
    }).observe(this.canvas);
  }

  /** A name, a note and a score. @param {string[]} texts */
  label(...texts) {
    this.parts.forEach((part, n) => {
      if (part.textContent !== (texts[n] ?? "")) part.textContent = texts[n] ?? "";
    });
  }
}

export const [ownPane, rivalPane, hands] = [new Pane("#own"), new Pane("#rival"), new Hands()];
const [stageElement, padElement, soundButton, pauseButton] = ["#stage", "#pad", "#sound", "#pause"].map(find);
/** @type {Activity | null} */
let activity = null;
let [lastTime, lastShown, framesOwed, isPlaying] = [0, 0, 0, false];
let isTabbing = false; // whether the keyboard, and not a pointer, has put the focus where it is

/** Clear the stage, and give it to an activity. With none, the menu shows. @param {Activity | null} next */
export function setActivity(next, hasRival = false) {
  activity = next;
  hideCard();
  setPlaying(false);
  find("#notice").hidden = find("#transport").hidden = true;
  [stageElement.hidden, find("#menu").hidden, rivalPane.element.hidden] = [!next, Boolean(next), !hasRival];
  find("main").scrollTop = 0;
}

/** Whether a person is steering, with these buttons for a touch screen. @param {boolean} playing @param {string[][]} pad */
export function setPlaying(playing, pad = []) {
  [isPlaying, padElement.hidden, pauseButton.hidden] = [playing, !playing, !playing];
  stageElement.classList.toggle("playing", playing);
  ownPane.canvas.style.cursor = "";
  hands.forget();
  for (const button of padElement.querySelectorAll("button")) hands.release(button.value);
  padElement.replaceChildren(
    ...pad.map(([sign, value]) => {
      const release = () => hands.release(value);
      const handlers = { onpointerdown: () => hands.press(value), onpointerup: release, onpointerleave: release };
      return Object.assign(element("button", "", sign), { value, ...handlers });
    }),
  );
}

/** Play the frames that are due at 60 a second, whatever the screen's own rate. @param {number} now */
function onScreenRefresh(now) {
  requestAnimationFrame(onScreenRefresh);
  framesOwed += (Math.min(now - lastTime, MAX_LAG) * common.FRAME_RATE) / 1000;
  debouncer.advance((now - lastTime) / 1000);
  lastTime = now;
  stageElement.classList.toggle("awaits-rest", !debouncer.isReady());
  if (framesOwed < 0.5) return; // rounding, so that a screen of that same rate gets exactly one each time
  let hasChanged = false;
  for (; framesOwed >= 0.5; framesOwed--) hasChanged = Boolean(activity?.tick()) || hasChanged;
  if (hasChanged) {
    activity?.draw();
    activity?.shown?.(now - lastShown);
  }
  lastShown = now;
}

function showSoundState() {
  soundButton.textContent = speaker.isMuted ? "Unmute" : "Mute";
  soundButton.hidden = !Object.keys(data.sounds).length;
}

function toggleSound() {
  speaker.toggleMute();
  showSoundState();
  soundButton.blur(); // or Space would press it again
}

/** @param {KeyboardEvent} event */
function onKeyDown(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  speaker.wake();
  const [shortcut, isSteering] = [shortcutOf(event), STEERING_KEYS.includes(event.code)];
  if (isSteering && isPlaying) document.body.classList.remove("touch");
  if (event.code === "Tab") isTabbing = true;
  else if (shortcut === "KeyM") {
    if (activity && !event.repeat) toggleSound();
  } else if (!event.repeat && !isKeyMeant(event.code, shortcut)) {
    if (isSteering) event.preventDefault();
  } else if (!isForFocusedControl(event) && !(isSteering && !isPlaying && chooseRow(event)) && activity) {
    if (isSteering) event.preventDefault();
    if (!event.repeat && answerCard(shortcut)) return;
    if (!event.repeat) hands.press(event.code);
    if (cardElement.hidden && activity.key?.(shortcut, event.repeat)) event.preventDefault();
  }
}

/** Steering that is held for the next screen, and a pause's own keys, need no wait. @param {string} code @param {string} shortcut */
function isKeyMeant(code, shortcut) {
  if (PAUSE_KEYS.includes(shortcut) && (cardElement.hidden || choiceFor("KeyP"))) return true;
  return debouncer.isMeant({ code }, isPlaying) || ARROW_KEYS.includes(code);
}

/** A replay's control that has only been clicked gives the keys back. @param {KeyboardEvent} event */
function isForFocusedControl({ code }) {
  const control = document.activeElement;
  if (isPlaying || !(control instanceof HTMLElement)) return false;
  if (isTabbing || !control.closest("#transport"))
    return control.matches(CONFIRM_KEYS.includes(code) ? "button, select" : "select");
  control.blur();
  return false;
}

/**
 * In the menu and among the agents, the arrows move the focus, and until they have, Enter takes the first row.
 * Say whether there are such rows. @param {KeyboardEvent} event
 */
function chooseRow(event) {
  const selector = activity ? "#card:not([hidden]) button.with-icon" : "#menu button";
  const rows = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);
  if (!rows.length) return false;
  event.preventDefault();
  const place = rows.findIndex((row) => row === document.activeElement);
  if (event.code in FOCUS_STEPS) rows.at(place < 0 ? 0 : (place + FOCUS_STEPS[event.code]) % rows.length)?.focus();
  else if (CONFIRM_KEYS.includes(event.code) && !event.repeat) rows[0].click();
  return true;
}

/** @param {PointerEvent} event */
function onPointer(event) {
  const isDown = event.type === "pointerdown";
  const { left, top, width } = ownPane.canvas.getBoundingClientRect(); // before the touch buttons can move it
  if (isDown) {
    document.body.classList.toggle("touch", event.pointerType === "touch");
    isTabbing = false;
    if (!debouncer.pointerDown(event, isPlaying)) return;
  } else if (event.type !== "pointermove") debouncer.pointerUp(event);
  if (event.type === "pointerup") speaker.wake();
  const isOnControl = event.target instanceof Element && event.target.closest("button, #card");
  if (!event.isPrimary || (isDown && (isOnControl || event.button))) return;
  if (width) hands.point(event, [((event.clientX - left) * FIELD) / width, ((event.clientY - top) * FIELD) / width]);
}

/** A click with no `detail` comes from no pointer, but from a key or a screen reader. @param {MouseEvent} event */
function onClick(event) {
  if (!(event.detail ? debouncer.mayClick : debouncer.isReady())) event.stopPropagation();
}

function loseFocus() {
  debouncer.pointersDown.clear();
  hands.held.clear();
  hands.downAt = null;
  activity?.pause?.();
}

addEventListener("keydown", onKeyDown);
addEventListener("keyup", (event) => hands.release(event.code));
for (const type of /** @type {const} */ (["pointerdown", "pointermove", "pointerup", "pointercancel"])) {
  addEventListener(type, onPointer);
}
addEventListener("click", onClick, { capture: true });
addEventListener("contextmenu", (event) => isPlaying && event.preventDefault());
addEventListener("blur", loseFocus);
document.addEventListener("visibilitychange", loseFocus);
addEventListener("error", ({ message }) => {
  activity = null;
  showCard({ title: "The game has stopped", tone: "red" }, [paragraph(message)], []);
});
[soundButton.onclick, pauseButton.onclick] = [toggleSound, () => activity?.pause?.()];
document.body.classList.toggle("touch", matchMedia("(pointer: coarse)").matches);
showSoundState();
requestAnimationFrame(onScreenRefresh);
