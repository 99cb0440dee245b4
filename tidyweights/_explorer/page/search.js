// Word search, which ignores the differences that the browser's search collation ignores.

const compareFolded = new Intl.Collator("en", {
  usage: "search",
  sensitivity: "base",
  ignorePunctuation: true,
}).compare;
const LETTERS = [..."abcdefghijklmnopqrstuvwxyz"];

/** One string for each class of equal characters, sorted. The pairs are for "ß", "æ" and so on. */
const representatives = ["", ..."0123456789", ...LETTERS]
  .concat(LETTERS.flatMap((first) => LETTERS.map((second) => first + second)))
  .sort(compareFolded);
/** The collator distinguishes the Turkish dotless i, which other keyboards lack. */
const foldedCharacters = new Map([["ı", "i"]]);

/** @param {string} character */
function foldCharacter(character) {
  let folded = foldedCharacters.get(character);
  if (folded !== undefined) return folded;
  let [low, high] = [0, representatives.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (compareFolded(representatives[middle], character) < 0) low = middle + 1;
    else high = middle;
  }
  if (low === representatives.length || compareFolded(representatives[low], character)) {
    representatives.splice(low, 0, character);
  }
  foldedCharacters.set(character, representatives[low]);
  return representatives[low];
}

/**
 * A collator cannot find substrings, so texts are folded by character. Firefox 153 has no search
 * collation, and equates "أ" with "ا" only after decomposition.
 * @param {string} text
 */
const foldText = (text) => text.normalize("NFKD").replace(/[^a-z0-9]/gu, foldCharacter);

/** Each word under its own text, and under its other forms if it is a stem or a category. */
const searchEntries = [...words.map((word, i) => [word.text, i]), ...data.forms].map(
  ([text, i]) => ({ text, word: words[i], folded: foldText(text) }),
);

/**
 * Return the words that match `query`, best first, and the best if it matches as a whole.
 * @param {string} query @param {TextSet} set @returns {{matches: Word[], exact?: Word}}
 */
function searchWords(query, set) {
  const [typed, folded] = [query.trim(), foldText(query)];
  const bare = typed.replace(/^[\p{P}\s]+|[\p{P}\s]+$/gu, "").replace(/[‘’]/g, "'");
  const spellings = [typed, typed.toLowerCase(), bare, bare.toLowerCase()];
  const [FOLDED_RANK, PREFIX_RANK, SUBSTRING_RANK] = [4, 5, 6];
  const found = [];
  for (const entry of searchEntries) {
    const offset = folded ? entry.folded.indexOf(folded) : -1;
    if (offset < 0 && entry.text !== typed) continue;
    let rank = spellings.indexOf(entry.text);
    if (rank < 0)
      rank = entry.folded === folded ? FOLDED_RANK : offset ? SUBSTRING_RANK : PREFIX_RANK;
    const isAbsent = +!findRow(set, entry.word);
    found.push({ word: entry.word, rank, isAbsent, length: entry.text.length });
  }
  found.sort((a, b) => a.rank - b.rank || a.isAbsent - b.isAbsent || a.length - b.length);
  const matches = [...new Set(found.map(({ word }) => word))];
  return { matches, exact: found[0]?.rank <= FOLDED_RANK ? matches[0] : undefined };
}

/** @type {{query?: string, set?: TextSet} & ReturnType<typeof searchWords>} */
let lastSearch = { matches: [] };

/** A keystroke needs the result twice: for the state, and to render it. @type {typeof searchWords} */
const searchWordsCached = (query, set) =>
  query === lastSearch.query && set === lastSearch.set
    ? lastSearch
    : (lastSearch = { query, set, ...searchWords(query, set) });
