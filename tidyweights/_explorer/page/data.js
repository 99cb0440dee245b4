// The data that Python computed. Tables are stored by column, and refer to each other by index.

/**
 * @typedef {{name: string, sets: TextSet[]}} Group A `by` group. Without `by`, its name is "".
 * @typedef {object} TextSet
 * @property {string} name Unique within the group.
 * @property {Group} group
 * @property {boolean} isReference
 * @property {number} testedCount The set's rows in the full result.
 * @property {number} discoveryCount
 * @property {(string | null)[]} cells The values of the `by` and `set` columns.
 * @property {Row[]} rows By descending keyness.
 * @property {Map<Word | undefined, Row>} [rowsByWord] Built on first use.
 * @typedef {{text: string, key: string, rows: Row[]}} Word `key` is `text`, made unique.
 * @typedef {"more" | "less" | "unclear"} Verdict
 */

/** @type {any} */
const data = await new Response(
  new Blob([Uint8Array.fromBase64(getElement("data").textContent)])
    .stream()
    .pipeThrough(new DecompressionStream("gzip")),
).json();

/** One word in one set. */
class Row {
  /** @param {number} index */
  constructor(index) {
    this.index = index;
    this.set = sets[data.rows.set[index]];
    this.word = words[data.rows.word[index]];
    this.verdict = VERDICTS[data.rows.verdict[index] + 1];
  }

  /** Return the value of a column of `data.rows`. @param {string} column */
  get(column) {
    return data.rows[column]?.[this.index] ?? null;
  }
}

/** @type {Verdict[]} */
const VERDICTS = ["less", "unclear", "more"];

/** Append " (2)" and so on to repeated names. @param {string[]} names */
function makeUnique(names) {
  const used = new Set();
  return names.map((name) => {
    let unique = name;
    for (let count = 2; used.has(unique); count++) unique = `${name} (${count})`;
    used.add(unique);
    return unique;
  });
}

/** @type {Group[]} */
const groups = makeUnique(data.groups).map((name) => ({ name, sets: [] }));
/** @type {TextSet[]} */
const sets = data.sets.map((/** @type {any} */ set) => ({
  name: set.name,
  group: groups[set.group],
  isReference: set.is_reference,
  testedCount: set.tested_count,
  discoveryCount: set.discovery_count,
  cells: set.cells,
  rows: [],
}));
for (const set of sets) set.group.sets.push(set);
for (const { sets } of groups) {
  makeUnique(sets.map((set) => set.name)).forEach((name, i) => (sets[i].name = name));
}

/** @type {Word[]} */
const words = makeUnique(data.words).map((key, i) => ({ text: data.words[i], key, rows: [] }));
const wordsByKey = new Map(words.map((word) => [word.key, word]));
const rows = Array.from(data.rows.set, (_, index) => new Row(index));
for (const row of rows) {
  row.set.rows.push(row);
  row.word.rows.push(row);
}

/** @param {TextSet} set @param {Word} [word] */
const findRow = (set, word) =>
  (set.rowsByWord ??= new Map(set.rows.map((row) => [row.word, row]))).get(word);

/** Whether the page holds every row of `set`. @param {TextSet} set */
const isComplete = (set) => set.rows.length === set.testedCount;

/** @param {TextSet} set */
const formatFullName = (set) => (set.group.name ? `${set.name} (${set.group.name})` : set.name);

/** Return the name of what `set` is compared with. @param {TextSet} set */
function formatBaselineName(set) {
  const others = set.group.sets.filter((other) => other !== set);
  const reference = others.find((other) => other.isReference);
  if (reference) return reference.name;
  if (data.has_reference || !others.length) return "no other set";
  return others.length > 1 ? "the other sets" : others[0].name;
}
