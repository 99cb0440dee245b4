// The sortable table. It is one tab stop, and the arrow keys move within it.

const PAGE_SIZE = 50;
const compareWords = new Intl.Collator().compare;

/** Return `rows` in the order `sort`, a value of `State.sort`. @param {Row[]} rows @param {string} sort */
function sortRows(rows, sort) {
  const [column, sign] = sort.startsWith("-") ? [sort.slice(1), -1] : [sort, 1];
  if (column === "word")
    return rows.toSorted((a, b) => sign * compareWords(a.word.text, b.word.text));
  return column ? rows.toSorted((a, b) => sign * (a.get(column) - b.get(column))) : rows;
}

class Table {
  /** @type {HTMLTableSectionElement} */
  #body = getElement("rows");
  /** @type {HTMLElement[]} */
  #headings = [...getElement("headings").children];
  /** @type {Row[]} */
  #rows = [];
  /** The rendered rows are the slice of `#rows` from `#start` to `#end`. */
  #start = 0;
  #end = 0;

  constructor() {
    for (const heading of this.#headings) {
      const first = heading.dataset.sort ?? "";
      const second = first.startsWith("-") ? first.slice(1) : `-${first}`;
      heading.addEventListener("click", () => {
        updateState({ sort: this.#getSort() === first ? second : first });
      });
    }
    getElement("earlier").addEventListener("click", () => {
      const index = this.#start - 1;
      this.#renderRange(this.#start - PAGE_SIZE, this.#end);
      this.#getButton(index).focus();
    });
    getElement("later").addEventListener("click", () => {
      const index = this.#end;
      this.#renderRange(this.#start, this.#end + PAGE_SIZE);
      this.#getButton(index).focus();
    });
    this.#body.addEventListener("keydown", (/** @type {any} */ event) => {
      const index = this.#start + event.target.closest("tr").sectionRowIndex;
      const row = getKeyTarget(event, this.#rows, index);
      if (!row) return;
      selectWord(row.set, row.word, "step");
      this.#getButton(this.#rows.indexOf(row)).focus();
    });
  }

  /** List `rows` in the state's order, but `exact` first. @param {Row[]} rows @param {Row} [exact] */
  setRows(rows, exact) {
    const others = sortRows(
      rows.filter((row) => row !== exact),
      state.sort,
    );
    this.#rows = exact ? [exact, ...others] : others;
    const sort = this.#getSort();
    for (const heading of this.#headings) {
      const isSorted = heading.dataset.sort?.replace("-", "") === sort.replace("-", "");
      heading.ariaSort = isSorted ? (sort.startsWith("-") ? "descending" : "ascending") : null;
    }
    this.#renderRange(0, PAGE_SIZE);
    getElement("scroller").scrollTop = 0;
  }

  /** Scroll the table, but not the page, to `row`. @param {Row} [row] */
  revealRow(row) {
    const index = row ? this.#rows.indexOf(row) : -1;
    if (index >= 0 && (index < this.#start || index >= this.#end)) {
      this.#renderRange(index - PAGE_SIZE / 2, index + PAGE_SIZE / 2);
    }
    this.#markSelection();
    if (index < 0) return;
    const [line, scroller] = [this.#body.rows[index - this.#start], getElement("scroller")];
    const { top, bottom } = line.getBoundingClientRect();
    const minTop = this.#headings[0].getBoundingClientRect().bottom;
    const box = scroller.getBoundingClientRect();
    if (top < minTop || bottom > box.bottom) scroller.scrollTop += top - Math.max(minTop, box.top);
  }

  /** By default, the order is by keyness, or by relevance in a search. */
  #getSort() {
    return state.sort || (state.search.trim() ? "" : "-keyness");
  }

  /** @param {number} index @returns {any} */
  #getButton(index) {
    return this.#body.rows[index - this.#start].querySelector("button");
  }

  /** @param {number} start @param {number} end */
  #renderRange(start, end) {
    [this.#start, this.#end] = [Math.max(start, 0), Math.min(end, this.#rows.length)];
    this.#body.replaceChildren(...this.#rows.slice(this.#start, this.#end).map(createTableRow));
    getElement("earlier").hidden = this.#start === 0;
    getElement("later").hidden = this.#end === this.#rows.length;
    this.#markSelection();
  }

  #markSelection() {
    const { word } = resolveState();
    const selected = this.#rows.slice(this.#start, this.#end).findIndex((row) => row.word === word);
    [...this.#body.rows].forEach((line, i) => {
      line.ariaCurrent = i === selected ? "true" : null;
      this.#getButton(this.#start + i).tabIndex = i === Math.max(selected, 0) ? 0 : -1;
    });
  }
}

/** @param {Row} row */
function createTableRow(row) {
  /** On a narrow screen, CSS shows `label` in the cell. @param {string} label @param {string} text */
  const createCell = (label, text, detail = "") =>
    createHtml(
      "td",
      { "data-label": label },
      text,
      detail && [" ", createHtml("small", {}, detail)],
    );
  const click = () => {
    selectWord(row.set, row.word);
    revealWordPanel();
  };
  const button = createHtml("button", { type: "button" }, isolateText(row.word.text));
  return createHtml(
    "tr",
    { click },
    createHtml("th", { scope: "row" }, button),
    createCell("Count", formatInteger(row.get("n"))),
    createCell("Rate", formatRate(row.get("rate"))),
    createCell("Elsewhere", formatRate(row.get("rate_other"))),
    createCell(
      "Used in",
      formatShare(row.get("unit_rate")),
      `vs ${formatShare(row.get("unit_rate_other"))}`,
    ),
    createCell("As likely", formatRatio(row), formatInterval(row)),
    createCell("Adjusted p", formatPValue(row)),
    createHtml(
      "td",
      { class: row.verdict },
      `${VERDICT_SYMBOLS[row.verdict]} ${row.verdict}`.trim(),
    ),
  );
}
