/** Handing in a participant's file, and those that earlier studies at this address have left in the browser. */

import { buttonOf, element, goAhead, goBack, paragraph, showCard } from "./cards.js";
import { counted, data } from "./data.js";
/** @import { StudyLog } from "./study_log.js" */

const POST_TIMEOUT = 60_000; // ms
const SEND_IT = "Please send the file that you have downloaded to whoever runs this study.";

/**
 * Post the file, or offer it. Only after one of those is there a way to the finish address.
 * @param {StudyLog} log @param {StudyLog[]} earlier @param {Node[]} body
 */
export async function handIn(log, earlier, body) {
  /** @type {(title: string, text: string, choices: Choice[], tone?: string) => void} */
  const say = (title, text, choices, tone) => {
    const offer = choices.length || log.about.isSent ? offerOf(earlier, () => say(title, text, choices, tone)) : [];
    showCard({ title, tone, beside: true, isSudden: true }, [...body, paragraph(text), ...offer], choices);
  };
  const { post, finish } = data.study;
  const leave = () => location.assign(withParticipant(`${finish}`, log));
  const finishing = finish ? [{ label: "Finish", act: leave }] : [];
  const download = () => {
    downloadFile(log);
    say("Thank you!", SEND_IT, [...finishing, { label: "Download again", act: download }], "green");
  };
  const downloading = { label: "Download the file", act: download };
  if (!post)
    return say("That was the last episode", "Your results are in one file. Please download it.", [downloading]);
  if (!log.about.isSent) {
    say("Sending your results", "Please keep this page open.", []);
    const failure = await postFile(log, post);
    const again = goAhead("Try again", () => handIn(log, earlier, body));
    if (failure)
      return say("Not sent yet", `${failure} Your results are safe in this browser.`, [again, downloading], "red");
  }
  say("Thank you!", `Your results have been sent.${finish ? "" : " You may close this page."}`, finishing, "green");
  if (finish && !earlier.length) leave();
}

/** Return what went wrong, unless the server has accepted the file. @param {StudyLog} log @param {string} url */
async function postFile(log, url) {
  try {
    // As plain text, so that a server on another site need not answer a preflight request.
    const response = await fetch(withParticipant(url, log), {
      method: "POST",
      redirect: "error",
      credentials: "same-origin",
      body: log.file(),
      signal: AbortSignal.timeout(POST_TIMEOUT),
    });
    if (!response.ok) return `The server answered with status ${response.status}.`;
    log.note({ isSent: true });
  } catch {
    if (!log.about.isSent) return "The server could not be reached.";
  }
  return null;
}

/** @param {string} url @param {StudyLog} log */
function withParticipant(url, log) {
  return url.replaceAll("{participant}", encodeURIComponent(log.about.participant));
}

/** @param {StudyLog} log */
export function downloadFile(log) {
  const href = URL.createObjectURL(new Blob([log.file()], { type: "application/json" }));
  Object.assign(element("a", ""), { href, download: log.fileName() }).click();
}

/** A row for each log, the latest first. @param {StudyLog[]} logs @param {string} label @param {(log: StudyLog) => void} act */
export function rowsOf(logs, label, act) {
  const dated = logs.map((log) => ({ log, began: new Date(log.episodes()[0].started) }));
  return dated
    .sort((a, b) => +b.began - +a.began)
    .map(({ log, began }) => {
      const when = began.toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
      const note = `${counted(log.episodes().length, "episode")}, begun on ${when}`;
      return buttonOf("row", () => act(log), label, element("small", "", note));
    });
}

/** A button that leads to the results of earlier studies, if there are any. @param {StudyLog[]} earlier @param {() => void} back */
export function offerOf(earlier, back) {
  if (!earlier.length) return [];
  const list = () => {
    const advice = "Unless you have done so already, please download each file and give it to whoever ran that study.";
    showCard(
      { title: "Earlier results" },
      [paragraph(advice), ...rowsOf(earlier, "Download", downloadFile)],
      [goBack(back)],
    );
  };
  const note = element("small", "", "This browser still holds results from an earlier study.");
  return [buttonOf("row", list, "Download earlier results", note)];
}
