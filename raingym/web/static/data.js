/** The data that Python put in the page. document.py packs it. */

async function unpack() {
  const text = atob(document.getElementById("data")?.textContent ?? "");
  const packed = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) packed[at] = text.charCodeAt(at);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const body = 4 + new DataView(bytes.buffer).getUint32(0, true);
  return JSON.parse(new TextDecoder().decode(bytes.subarray(4, body)), (_, value) =>
    value?.$bytes ? bytes.slice(body + value.$bytes[0], body + value.$bytes[0] + value.$bytes[1]) : value,
  );
}

/** @type {PageData} */
export const data = await unpack();
/** The constants and drawings that every game has. */
export const common = data.art[""];
/** @type {number} */
export const FIELD = common.FIELD;

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
/** @type {(value: number) => string} */
export const grouped = (value) => value.toLocaleString("en");
/** @type {(count: number, one: string, many?: string) => string} */
export const counted = (count, one, many = `${one}s`) => `${grouped(count)} ${count === 1 ? one : many}`;
/** @type {(seconds: number) => string} */
export const clockText = (seconds) =>
  `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
