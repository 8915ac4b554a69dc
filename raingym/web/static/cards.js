/** Cards: a title, some text and a row of buttons. All text goes into the page as text, never as HTML. */

import { debouncer } from "./debounce.js";
import { CONFIRM_KEYS } from "./hands.js";
import { spriteImage } from "./painter.js";
import { speaker } from "./speaker.js";

const ICON_RADIUS = 12;

/** @type {(selector: string) => HTMLElement} */
export const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
export const cardElement = find("#card");
/** @type {Choice[]} */
let cardChoices = [];

/** @type {(label: string, act: () => void) => Choice} */
export const goAhead = (label, act) => ({ label, act, keys: CONFIRM_KEYS, note: "Space" });
/** @type {(act: () => void, label?: string) => Choice} */
export const goBack = (act, label = "Back") => ({ label, act, keys: ["Escape"], note: "Esc" });

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} className @param {(Node | string | false | null | undefined)[]} children
 */
export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), className && { className });
  made.append(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
  return made;
}

/** @param {string} text */
export const paragraph = (text, className = "") => element("p", className, text);
/** @param {number} drawing */
export const iconOf = (drawing) =>
  Object.assign(spriteImage(drawing, ICON_RADIUS * devicePixelRatio), { className: "icon" });

/** @param {string} className @param {() => void} act @param {(Node | string | false | null | undefined)[]} children */
export function buttonOf(className, act, ...children) {
  return Object.assign(element("button", className, ...children), { onclick: act });
}

/**
 * A card that is `beside` the field hides none of it. One that `isSudden` waits for the input to rest.
 * @param {{title: string, tone?: string, beside?: boolean, isSudden?: boolean}} look @param {Node[]} body @param {Choice[]} choices
 */
export function showCard({ title, tone = "", beside = false, isSudden = false }, body, choices) {
  const buttons = choices.map((choice, n) =>
    buttonOf(
      n ? "" : "first",
      () => choose(choice),
      choice.label,
      choice.note && element("small", "keys-only", choice.note),
    ),
  );
  const heading = Object.assign(element("h2", tone, title), { id: "card-title" });
  cardElement.replaceChildren(heading, ...body, element("div", "buttons", ...buttons));
  cardElement.classList.toggle("beside", beside);
  [cardElement.hidden, cardChoices] = [false, choices];
  debouncer.changeScreen(isSudden);
  if (document.hasFocus()) cardElement.focus({ preventScroll: true });
}

export function hideCard() {
  [cardElement.hidden, cardChoices] = [true, []];
  debouncer.changeScreen();
}

/** @type {(code: string) => Choice | undefined} */
export const choiceFor = (code) => cardChoices.find(({ keys }) => keys?.includes(code));

/** Press the card's button for a key, if it has one. @param {string} code */
export function answerCard(code) {
  const choice = choiceFor(code);
  if (choice) choose(choice);
  return Boolean(choice);
}

/** @param {Choice} choice */
function choose(choice) {
  speaker.play("select");
  choice.act();
}

/** The goal and the controls. @param {Setup} setup @param {{touch: string, mouse?: string}} help */
export function instructionsOf({ instructions }, help) {
  /** @type {(key: string, text: string, className: string) => HTMLElement[]} */
  const control = (key, text, className) => [element("kbd", className, key), element("span", className, text)];
  const rows = instructions.flatMap(({ text, key, icon }) => {
    if (key) return control(key, text, "keys-only");
    return typeof icon === "number" ? [iconOf(icon), element("span", "", text)] : [];
  });
  rows.push(
    ...(help.mouse ? control("Mouse", help.mouse, "keys-only") : []),
    ...control("Touch", help.touch, "touch-only"),
  );
  return [
    ...instructions.filter(({ key, icon }) => !key && typeof icon !== "number").map(({ text }) => paragraph(text)),
    element("div", "legend", ...rows),
    paragraph("P or Esc pauses. M mutes.", "note keys-only"),
  ];
}
