// The chart of each word's adjusted p-value against its frequency. Lengths are in pixels.

/**
 * @typedef {{row: Row, evidence: number, x: number, y: number, label?: Box}} Point
 * @typedef {ReturnType<typeof createScale>} Scale
 */

const MARGIN = { left: 68, right: 16, top: 16, bottom: 42 };
const MARKER_PATHS = {
  unclear: "m-2 0a2 2 0 1 0 4 0a2 2 0 1 0 -4 0",
  less: "m0 4l3.7 -6.6h-7.4z",
  more: "m0 -4l3.7 6.6h-7.4z",
};
const MAX_POINTER_DISTANCE = 16;
/** 1, 2 and 5 times each power of ten, ascending. */
const TICKS = Array.from({ length: 12 }, (_, i) => [1, 2, 5].map((m) => +`${m}e${i - 6}`)).flat();

/** Return the square root of -log10(p_adjusted), with the sign of `keyness`. @param {Row} row */
function computeEvidence(row) {
  const [p, keyness] = [row.get("p_adjusted"), row.get("keyness")];
  // Where p underflows to 0, the chi-squared tail gives its exponent.
  const exponent = p > 0 ? -Math.log10(p) : Math.max(324, Math.abs(keyness) / (2 * Math.LN10));
  return Math.sign(keyness) * Math.sqrt(exponent);
}

/** Return log10 of the mean rate of the two sides. @param {Row} row */
function computeLogFrequency(row) {
  const mean = (row.get("rate") + (row.get("rate_other") ?? row.get("rate"))) / 2;
  // With strata both rates are 0 for a word that occurs only in strata with one side.
  return Math.log10(RATE_SCALE * mean);
}

/** Map the range of the finite `values`, padded, to pixels. @param {number[]} values
 * @param {number} start @param {number} end */
function createScale(values, start, end) {
  const finite = values.filter(Number.isFinite);
  const min = finite.reduce((a, b) => Math.min(a, b), finite[0] ?? 0);
  const max = finite.reduce((a, b) => Math.max(a, b), min);
  const padding = Math.max((max - min) * 0.06, 0.25 - (max - min) / 2); // At least one tick.
  const [low, high] = [min - padding, max + padding];
  /** @param {number} value */
  const toPixel = (value) => start + ((Math.max(value, low) - low) / (high - low)) * (end - start);
  return { low, high, toPixel };
}

/** @param {Scale} x @param {Scale} y @param {number} width @param {number} height */
function drawAxes(x, y, width, height) {
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
  const layer = createSvg("g", { class: "axes" });
  TICKS.forEach((rate, i) => {
    const value = Math.log10(rate);
    if (value < x.low || value > x.high || (x.high - x.low > 2 && i % 3)) return;
    const x1 = x.toPixel(value);
    layer.append(
      createSvg("line", { x1, x2: x1, y1: MARGIN.top, y2: bottom }),
      createSvg("text", { x: x1, y: bottom + 11 }, formatThreeDigits(rate)),
    );
  });
  /** @type {number[]} */
  const tickPixels = [];
  for (const exponent of [-Math.log10(data.alpha), 0, 3, ...TICKS.filter((tick) => tick > 3)]) {
    const kind = exponent ? (exponent < 3 ? "threshold" : null) : "zero";
    const label = exponent > 3 ? `1e-${exponent}` : formatThreeDigits(10 ** -exponent);
    for (const value of [Math.sqrt(exponent), -Math.sqrt(exponent)]) {
      const y1 = y.toPixel(value);
      if (value < y.low || value > y.high) continue;
      const hasSpace = tickPixels.every((pixel) => Math.abs(pixel - y1) > (kind ? 12 : 24));
      if (!hasSpace && !kind) continue;
      layer.append(createSvg("line", { x1: MARGIN.left, x2: right, y1, y2: y1, class: kind }));
      if (!hasSpace) continue;
      layer.append(createSvg("text", { x: MARGIN.left - 4, y: y1, class: "end" }, label));
      tickPixels.push(y1);
    }
  }
  const transform = `translate(12 ${bottom / 2 + 8}) rotate(-90)`;
  layer.append(
    createSvg(
      "text",
      { x: width / 2, y: height - 14 },
      "Average rate of the two sides, per 10,000",
    ),
    createSvg("text", { transform }, "← less · Evidence (adjusted p) · more →"),
  );
  return layer;
}

class Funnel {
  /** @type {SVGElement} */
  #chart = getElement("funnel");
  #selectionRing = createSvg("circle", { class: "ring selected", r: 7 });
  #hoverRing = createSvg("circle", { class: "ring hovered", r: 7 });
  /** By descending evidence. @type {Point[]} */
  #points = [];
  /** @type {TextSet | undefined} */
  #set;
  /** @type {Row | undefined} */
  #row;

  constructor() {
    setAttributes(this.#chart, {
      pointermove: (event) => this.#showTooltip(this.#findNearest(event)),
      pointerleave: () => this.#showTooltip(),
      blur: () => this.#showTooltip(),
      click: (event) => {
        const point = this.#findNearest(event);
        if (point) selectWord(point.row.set, point.row.word);
      },
      keydown: (event) => {
        const point = getKeyTarget(event, this.#points, this.#findSelectedIndex());
        if (point) selectWord(point.row.set, point.row.word, "step");
        this.#showTooltip(point);
      },
    });
    new ResizeObserver(() => this.#draw()).observe(getElement("chart"));
  }

  /** @param {TextSet} set @param {Row} [row] */
  render(set, row) {
    const previousSet = this.#set;
    [this.#set, this.#row] = [set, row];
    if (previousSet && set !== previousSet)
      this.#draw(); // The observer draws the first set.
    else this.#moveRing(this.#selectionRing, this.#points[this.#findSelectedIndex()]);
  }

  #draw() {
    const { width, height } = this.#chart.getBoundingClientRect();
    if (!width || !this.#set) return; // A notebook's cell may be hidden.
    const { rows } = this.#set;
    const [xs, ys] = [rows.map(computeLogFrequency), rows.map(computeEvidence)];
    const x = createScale(xs, MARGIN.left, width - MARGIN.right);
    const y = createScale([...ys, -1.3, 1.3], height - MARGIN.bottom, MARGIN.top);
    this.#points = rows
      .map((row, i) => ({ row, evidence: ys[i], x: x.toPixel(xs[i]), y: y.toPixel(ys[i]) }))
      .sort((a, b) => b.evidence - a.evidence);
    // One marker for each cell of 3 x 3 pixels bounds the size of the paths.
    const getCell = (/** @type {Point} */ { row, x, y }) =>
      `${row.verdict} ${Math.round(x / 3)} ${Math.round(y / 3)}`;
    const markers = [...Map.groupBy(this.#points, getCell).values()].map(([point]) => point);
    const paths = Object.entries(MARKER_PATHS).map(([verdict, shape]) => {
      const own = markers.filter(({ row }) => row.verdict === verdict);
      const d = own.map(({ x, y }) => `M${x.toFixed(1)} ${y.toFixed(1)}${shape}`).join("");
      return createSvg("path", { class: verdict, d });
    });
    const labels = createSvg("g", { class: "labels" });
    const layers = [
      createSvg("g", { class: "points" }, paths),
      drawAxes(x, y, width, height),
      labels,
    ];
    setAttributes(this.#chart, { viewBox: `0 0 ${width} ${height}` }).replaceChildren(
      createSvg("g", { "aria-hidden": true }, layers, this.#hoverRing, this.#selectionRing),
    );
    const area = { left: MARGIN.left, right: width, bottom: height - MARGIN.bottom };
    drawLabels(labels, this.#points, markers, area);
    this.render(this.#set, this.#row);
    this.#showTooltip();
  }

  #findSelectedIndex() {
    return this.#points.findIndex((point) => point.row === this.#row);
  }

  /** Return the point whose label is under the pointer, or else a near one. @param {MouseEvent} event */
  #findNearest(event) {
    const { left, top } = this.#chart.getBoundingClientRect();
    const pointer = { x: event.clientX - left, y: event.clientY - top, width: 0, height: 0 };
    let [nearest, minDistance] = [
      /** @type {Point | undefined} */ (undefined),
      MAX_POINTER_DISTANCE,
    ];
    for (const point of this.#points) {
      if (point.label && boxesOverlap(point.label, pointer)) return point;
      const distance = Math.hypot(point.x - pointer.x, point.y - pointer.y);
      if (distance < minDistance) [nearest, minDistance] = [point, distance];
    }
    return nearest;
  }

  /** @param {SVGElement} ring @param {Point} [point] */
  #moveRing(ring, point) {
    ring.style.display = point ? "" : "none";
    if (point) setAttributes(ring, { cx: point.x, cy: point.y });
  }

  /** Show the tooltip of `point`, or hide it. @param {Point} [point] */
  #showTooltip(point) {
    const tooltip = getElement("tooltip");
    this.#moveRing(this.#hoverRing, point);
    this.#chart.style.cursor = point ? "pointer" : "";
    tooltip.hidden = !point;
    if (!point) return;
    const { row, x, y } = point;
    const [rate, other] = [formatRate(row.get("rate")), formatRate(row.get("rate_other"))];
    tooltip.replaceChildren(
      createHtml("strong", {}, isolateText(row.word.text), " ", VERDICT_SYMBOLS[row.verdict]),
      createHtml("p", {}, `${rate} here and ${other} elsewhere, per 10,000`),
      createHtml("p", {}, `Count ${formatInteger(row.get("n"))}, adjusted p ${formatPValue(row)}`),
    );
    const { width, height } = this.#chart.getBoundingClientRect();
    const left = Math.min(x - tooltip.offsetWidth / 2, width - tooltip.offsetWidth);
    tooltip.style.left = `${Math.max(0, left)}px`;
    tooltip.style.top = `${y < height / 2 ? y + 20 : y - 20 - tooltip.offsetHeight}px`;
  }
}
