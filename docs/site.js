// Makes each table fit its page. site.css has the layouts.

const LAYOUTS = ["plain", "tight", "stacked"]; // a table gets the first that fits
const PROSE = 40; // characters, from which a cell is a sentence and needs room

function prepare(table) {
  const names = [...table.querySelectorAll("thead th")].map((cell) => cell.textContent.trim());
  const cells = [...table.querySelectorAll("td")];
  const proseColumns = new Set(cells.filter((cell) => cell.textContent.length > PROSE).map((cell) => cell.cellIndex));
  for (const cell of cells) {
    cell.dataset.label = names[cell.cellIndex] ?? "";
    cell.classList.toggle("prose", proseColumns.has(cell.cellIndex));
    const text = cell.querySelector("p")?.lastChild;
    if (text instanceof Text) text.data = text.data.replace(/(\[[-\d.,]+,) /, "$1\u00a0"); // an interval stays whole
  }
}

function fit(table) {
  for (const layout of LAYOUTS) {
    table.dataset.layout = layout;
    if (table.parentElement.scrollWidth <= table.parentElement.clientWidth) return;
  }
}

document.addEventListener("DOMContentLoaded", () => {
  const tables = [...document.querySelectorAll("table.docutils")];
  let width = null;
  const fitAll = () => {
    if (width !== innerWidth) tables.forEach(fit); // a phone also resizes whenever its address bar hides
    width = innerWidth;
  };
  tables.forEach(prepare);
  fitAll();
  addEventListener("resize", fitAll);
  // In a search, a name's definition scores up to 100. Headings come next, before longer names that contain it.
  if (window.Scorer) window.Scorer.title = 78;
});
