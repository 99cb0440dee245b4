// Numbers and names as text.

const RATE_SCALE = 10_000;
const VERDICT_SYMBOLS = { more: "▲", less: "▼", unclear: "" };
const MAX_OPTION_LENGTH = 32;

const formatInteger = new Intl.NumberFormat("en").format;
const formatThreeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format;

/** @param {number | null} rate */
const formatRate = (rate) => (rate === null ? "–" : formatThreeDigits(RATE_SCALE * rate));

/** Round to a percentage, which is 0% or 100% only if exact. @param {number | null} share */
function formatShare(share) {
  if (share === null) return "–";
  if (share > 0 && share < 0.005) return "<1%";
  return share >= 0.995 && share < 1 - 1e-9 ? ">99%" : `${Math.round(100 * share)}%`;
}

/** @param {Row} row */
const hasBaseline = (row) => row.get("conf_low") !== null;

/** @param {Row} row */
const formatRatio = (row) =>
  hasBaseline(row) ? `${formatThreeDigits(Math.exp(row.get("log_odds_ratio")))}×` : "–";

/** Return the odds ratio's interval, with an infinite bound in words. @param {Row} row */
function formatInterval(row) {
  if (!hasBaseline(row)) return "";
  const [low, high] = [Math.exp(row.get("conf_low")), Math.exp(row.get("conf_high"))];
  if (high === Infinity) return low ? `at least ${formatThreeDigits(low)}` : "any value";
  return `${low ? `${formatThreeDigits(low)} to` : "at most"} ${formatThreeDigits(high)}`;
}

/** @param {Row} row */
const formatPValue = (row) =>
  row.get("p_adjusted") < 0.001 ? "<0.001" : row.get("p_adjusted").toFixed(3);

/** Return the count, and the share of units on both sides, as a sentence. @param {Row} row */
function formatUsage(row) {
  const [count, units] = [row.get("n"), data.unit ? `units (${data.unit})` : "texts"];
  return (
    `Used ${count === 1 ? "once" : `${formatInteger(count)} times`}, in ` +
    `${formatShare(row.get("unit_rate"))} of these ${units}` +
    (hasBaseline(row) ? ` and ${formatShare(row.get("unit_rate_other"))} of the others.` : ".")
  );
}

/** Elide the prefix that a long name shares with another, which a menu would show instead of the
 * difference. @param {string[]} names */
function abbreviateNames(names) {
  const characters = names.map((name) => [...name]);
  return characters.map((own, i) => {
    const prefixLengths = characters.map((other, j) =>
      i === j ? 0 : [...own, ""].findIndex((character, k) => character !== other[k]),
    );
    const start = Math.max(...prefixLengths) - 8;
    if (own.length <= MAX_OPTION_LENGTH || start <= 12) return names[i];
    return [...own.slice(0, 10), "…", ...own.slice(start)].join("");
  });
}
