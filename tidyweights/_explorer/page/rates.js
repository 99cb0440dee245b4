// The selected word's bar charts: its rate in each set, and over the column of a trend.

/** @param {string} text @param {string} unit */
const createChartHeading = (text, unit) =>
  createHtml("h3", {}, isolateText(text), " ", createHtml("small", {}, unit));

/**
 * Return a bar for each set of the group: `selected`, then by descending rate.
 * @param {TextSet} selected @param {Word} word @param {Row} row Any row of `word` in the group.
 */
function createSetRates(selected, word, row) {
  const entries = selected.group.sets.map((set) => {
    const absentRate = set.isReference ? row.get("rate_other") : isComplete(set) ? 0 : null;
    return { set, rate: findRow(set, word)?.get("rate") ?? absentRate };
  });
  entries.sort((a, b) => +(b.set === selected) - +(a.set === selected) || b.rate - a.rate);
  const maxRate = Math.max(...entries.map(({ rate }) => rate)) || 1;
  const items = entries.map(({ set, rate }) =>
    createHtml(
      "li",
      { "aria-current": set === selected || null },
      set !== selected && set.rows.length
        ? createLink(set.name, () => selectWord(set, word))
        : isolateText(set.name),
      createHtml("div", { class: "bar", style: `width: ${(100 * rate) / maxRate}%` }),
      createHtml("span", {}, formatRate(rate)),
    ),
  );
  const scope = selected.group.name && ` (${selected.group.name})`;
  return [
    createChartHeading(`Rate in each set${scope}`, "per 10,000"),
    createHtml("ul", { id: "rates" }, items),
  ];
}

/** Return a bar for each range of the trend's column. @param {Row} row */
function createTrendChart(row) {
  /** @type {{name: string, labels: string[], rates: (number | null)[][]}} */
  const { name, labels, rates } = data.trend;
  const series = rates[row.get("series")];
  const maxRate = Math.max(...series.map(Number));
  const bars = series.map((rate, i) => {
    const title = `${labels[i]}: ${formatRate(rate)}`;
    const style = `height: ${(100 * Number(rate)) / (maxRate || 1)}%`;
    return createHtml(
      "li",
      { title, "aria-label": title },
      createHtml("div", { class: "bar", style }),
    );
  });
  return [
    createChartHeading(`Rate by ${name}`, `per 10,000, highest ${formatRate(maxRate)}`),
    createHtml("ol", { id: "trend" }, bars),
    createHtml(
      "p",
      { id: "trend-axis", class: "note" },
      [labels[0], labels[labels.length - 1]].map(isolateText),
    ),
  ];
}
