// The page's rows as a CSV file in which a spreadsheet finds no formula.

/** Some spreadsheets skip leading spaces, and accept full-width signs. */
const FORMULA_START = /^(?:[\t\r]|\s*[=+\-@＝＋－＠])/;
const NEGATIVE_NUMBER = /^-\d+(?:\.\d+)?(?:e[+-]\d+)?$/;

/** @param {string | number | null} value */
function formatCsvCell(value) {
  if (value === null) return "";
  // An infinite bound is empty, because a spreadsheet reads "-inf" as a formula.
  if (typeof value === "number") return Math.abs(value) < Number.MAX_VALUE ? String(value) : "";
  const prefix = FORMULA_START.test(value) && !NEGATIVE_NUMBER.test(value) ? "'" : "";
  return `"${prefix}${value.replaceAll('"', '""')}"`;
}

function downloadCsv() {
  /** @type {string[]} */
  const columns = data.header.slice(sets[0].cells.length);
  const records = rows.map((row) => [
    ...row.set.cells,
    ...columns.map((column) => (column === "word" ? row.word.text : row.get(column))),
  ]);
  const lines = [data.header, ...records].map((cells) => `${cells.map(formatCsvCell).join()}\r\n`);
  // The byte-order mark tells Excel that the file is UTF-8.
  const href = URL.createObjectURL(new Blob(["\ufeff", lines.join("")], { type: "text/csv" }));
  createHtml("a", { href, download: "words.csv" }).click();
}
