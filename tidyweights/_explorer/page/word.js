// The panel of the selected word: its verdict, rates and passages.

/** @param {Row} row */
function summarizeVerdict({ verdict, set }) {
  if (verdict === "unclear") return "Could be chance";
  const isRising = (verdict === "more") === (set === set.group.sets.at(-1));
  if (data.trend) return `Clearly ${isRising ? "rises" : "falls"} with ${data.trend.name}`;
  return `${VERDICT_SYMBOLS[verdict]} Clearly ${verdict} common`;
}

/** @param {Row} row @returns {Child[]} */
function describeVerdict(row) {
  if (!hasBaseline(row)) return ["There is nothing to compare it with."];
  const { verdict, set } = row;
  return [
    createHtml("strong", { class: verdict }, `${summarizeVerdict(row)}.`),
    ` ${formatRatio(row)} as likely in `,
    isolateText(formatFullName(set)),
    " as in ",
    isolateText(formatBaselineName(set)),
    ` (${data.level} range, not adjusted: ${formatInterval(row)}).`,
  ];
}

/** Explain why `set` has no row for `word`. @param {TextSet} set @param {Word} [word] @returns {Child[]} */
function describeAbsence(set, word) {
  const name = isolateText(formatFullName(set));
  const links = (word?.rows ?? [])
    .filter((row) => row.get("n"))
    .map((row) => createLink(formatFullName(row.set), () => selectWord(row.set, row.word)));
  const alternatives = links.length ? [" It is used in ", ...joinChildren(links, ", "), "."] : [];
  if (!isComplete(set)) {
    return ["Not tested for ", name, ", or beyond this page's limit of rows.", ...alternatives];
  }
  if (word?.rows.some((row) => row.set.group === set.group)) {
    return ["Never used in ", name, ", where less than one use was expected.", ...alternatives];
  }
  const scope = set.group.name ? [" in ", isolateText(set.group.name)] : [];
  return ["Not tested", ...scope, `: ${getElement("word").dataset.untested}.`, ...alternatives];
}

/** @param {Row} row @param {"here" | "elsewhere"} side @param {string} name */
function createPassages(row, side, name) {
  const { set, label, left, match, right } = data.passages;
  const items = row.get(side).map((/** @type {number} */ i) => {
    /** @type {string[]} */
    const labels = data.labels[label[i]] ?? [];
    const source = sets[set[i]].name;
    const isImplied = source === name || labels.some((text) => `: ${text}`.endsWith(`: ${source}`));
    const parts = (isImplied ? labels : [source, ...labels]).map(isolateText);
    return createHtml(
      "li",
      {},
      createHtml(
        "blockquote",
        { dir: "auto" },
        left[i],
        createHtml("mark", {}, match[i]),
        right[i],
      ),
      createHtml("cite", {}, joinChildren(parts, " · ")),
    );
  });
  const scope = row.set.group.name && ` (${row.set.group.name})`;
  return [
    createHtml("h3", {}, "In ", isolateText(name + scope)),
    items.length
      ? createHtml("ul", { id: side, class: "passages" }, items)
      : createHtml("p", { class: "note" }, "Never used."),
  ];
}

/** @param {TextSet} set @param {Word} [word] Undefined if the state names no word of the page. */
function renderWordPanel(set, word) {
  const [panel, row] = [getElement("word"), findRow(set, word)];
  const [title, hadFocus] = [word?.text ?? state.word, panel.contains(document.activeElement)];
  const verdict = row ? describeVerdict(row) : describeAbsence(set, word);
  panel.replaceChildren(
    createHtml("h2", {}, isolateText(title)),
    createHtml("p", { id: "verdict" }, verdict),
  );
  if (row) panel.append(createHtml("p", { id: "usage" }, formatUsage(row)));
  const groupRow = row ?? word?.rows.find((other) => other.set.group === set.group);
  if (groupRow && data.trend) panel.append(...createTrendChart(groupRow));
  if (groupRow) panel.append(...createSetRates(set, groupRow.word, groupRow));
  if (row?.get("here")) {
    panel.append(
      ...createPassages(row, "here", set.name),
      ...createPassages(row, "elsewhere", formatBaselineName(set)),
    );
  } else if (row && data.passages) {
    const text = "No passages: the page has space for a limited number, clear differences first.";
    panel.append(createHtml("p", { id: "no-passages", class: "note" }, text));
  }
  panel.scrollTop = 0;
  if (hadFocus) panel.focus({ preventScroll: true });
  getElement("announcement").textContent = `${title}. ${getElement("verdict").textContent}`;
}

/** Scroll to the panel if the layout has one column and the panel is out of view. */
function revealWordPanel() {
  const { top } = getElement("word").getBoundingClientRect();
  const isStacked = top > getElement("overview").getBoundingClientRect().bottom;
  if (isStacked && (top < 0 || top > innerHeight - 100)) getElement("word").scrollIntoView();
}
