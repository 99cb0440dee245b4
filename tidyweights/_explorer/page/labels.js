// Placement of the chart's labels. Lengths are in pixels.

/** @typedef {{x: number, y: number, width: number, height: number}} Box `x` and `y` are its center. */

const MAX_LABEL_LENGTH = 24;
const LABEL_HEIGHT = 13;
/** The distances to try between a label and its point. After the first, a line connects them. */
const LABEL_DISTANCES = [9, 22, 36];

/** @param {Box} a @param {Box} b */
const boxesOverlap = (a, b) =>
  Math.abs(a.x - b.x) < (a.width + b.width) / 2 && Math.abs(a.y - b.y) < (a.height + b.height) / 2;

/** Return up to `count` points from each end. @param {Point[]} points @param {number} count */
function selectExtremes(points, count) {
  const threshold = Math.max(points[0].evidence, -points[points.length - 1].evidence) / 5;
  return [
    ...points.slice(0, count).filter(({ evidence }) => evidence > threshold),
    ...points
      .slice(-count)
      .filter(({ evidence }) => evidence < -threshold)
      .reverse(),
  ];
}

/** @param {string} text */
function truncateLabel(text) {
  const characters = [...text];
  if (characters.length > MAX_LABEL_LENGTH) characters.splice(14, characters.length - 23, "…");
  return characters.join("");
}

/**
 * Return the boxes beside `point` and on its outer side, each with its nearest `corner`.
 * @param {Point} point @param {number} width @param {number} distance
 */
function listCandidateBoxes(point, width, distance) {
  const outward = point.evidence > 0 ? -1 : 1;
  return [
    [1, 0],
    [-1, 0],
    [0, outward],
    [1, outward],
    [-1, outward],
  ].map(([dx, dy]) => {
    const step = distance / Math.hypot(dx, dy);
    const corner = { x: point.x + dx * step, y: point.y + dy * step };
    const [x, y] = [corner.x + (dx * width) / 2, corner.y + dy * (LABEL_HEIGHT / 2 - 2)];
    return { x, y, width: width + 4, height: LABEL_HEIGHT, corner, distance };
  });
}

/**
 * Draw the labels of the extreme `points` into `layer`, clear of `markers`, and set their `label`.
 * @param {Element} layer @param {Point[]} points @param {Point[]} markers
 * @param {{left: number, right: number, bottom: number}} area
 */
function drawLabels(layer, points, markers, area) {
  const extremes = selectExtremes(points, Math.round(area.right / 55));
  const texts = extremes.map(({ row }) =>
    createSvg("text", { class: row.verdict }, truncateLabel(row.word.text)),
  );
  layer.append(...texts);
  const widths = texts.map((text) => /** @type {SVGTextElement} */ (text).getComputedTextLength());
  /** @type {Box[]} */
  const occupied = markers.map(({ x, y }) => ({ x, y, width: 6, height: 6 }));
  const isFree = (/** @type {Box} */ box) =>
    box.x - box.width / 2 > area.left &&
    box.x + box.width / 2 < area.right &&
    box.y > LABEL_HEIGHT / 2 &&
    box.y < area.bottom &&
    !occupied.some((other) => boxesOverlap(box, other));

  extremes.forEach((point, i) => {
    const boxes = LABEL_DISTANCES.flatMap((length) => listCandidateBoxes(point, widths[i], length));
    const box = boxes.find(isFree);
    if (!box) return texts[i].remove();
    occupied.push((point.label = box));
    setAttributes(texts[i], { x: box.x, y: box.y });
    if (box.distance > LABEL_DISTANCES[0]) {
      const { x: x2, y: y2 } = box.corner;
      layer.prepend(createSvg("line", { x1: point.x, y1: point.y, x2, y2 }));
    }
  });
}
