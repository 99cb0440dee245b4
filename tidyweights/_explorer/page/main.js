// Rendering of the state, and the header's controls.

const MAX_SUGGESTION_COUNT = 8;
const [funnel, table] = [new Funnel(), new Table()];
/** What the last render showed, so that the next can skip the parts that are unchanged.
 * @type {{set?: TextSet, word?: string, search?: string, sort?: string}} */
let rendered = {};

/** @param {string} id @param {{name: string}[]} choices @param {{name: string}} selected */
function renderMenu(id, choices, selected) {
  const [menu, names] = [getElement(id), choices.map(({ name }) => name)];
  menu.replaceChildren(...abbreviateNames(names).map((text, i) => new Option(text, names[i])));
  menu.value = selected.name;
}

/** @param {TextSet} set */
function renderSet(set) {
  renderMenu("group", selectableGroups, set.group);
  renderMenu("set", listChoices(set.group), set);
  for (const element of document.querySelectorAll("[data-shows]")) {
    const isOwn = element.getAttribute("data-shows") === "set";
    element.textContent = isOwn ? formatFullName(set) : formatBaselineName(set);
  }
  getElement("totals").textContent =
    `Words tested: ${formatInteger(set.testedCount)}. ` +
    `Clear differences: ${formatInteger(set.discoveryCount)}.` +
    (isComplete(set) ? "" : ` The page holds ${formatInteger(set.rows.length)}, those first.`);
}

/** Fill the table and the suggestions below the search box. @param {TextSet} set */
function renderMatches(set) {
  const query = state.search.trim();
  const { matches, exact } = query ? searchWordsCached(query, set) : { matches: [] };
  const ownRows = matches.map((word) => findRow(set, word)).filter((row) => row !== undefined);
  table.setRows(query ? ownRows : set.rows, findRow(set, exact));
  const links = matches.slice(0, MAX_SUGGESTION_COUNT).map((word) =>
    createLink(word.text, () => {
      selectWord(set, word);
      revealWordPanel();
    }),
  );
  getElement("matches").replaceChildren(...(query && !links.length ? ["No match."] : links));
}

function renderPage() {
  const { set, word } = resolveState();
  const [row, isNewSet] = [findRow(set, word), set !== rendered.set];
  if (getElement("search").value !== state.search) getElement("search").value = state.search;
  getElement("status").replaceChildren();
  if (isNewSet) renderSet(set);
  if (isNewSet || state.search !== rendered.search || state.sort !== rendered.sort)
    renderMatches(set);
  if (isNewSet || state.word !== rendered.word) renderWordPanel(set, word);
  funnel.render(set, row);
  // After a sort the table stays at its top.
  if (state.sort === rendered.sort || !rendered.set) table.revealRow(row);
  rendered = { ...state, set };
}

/** Select the word that the search box names as a whole, or else show that there is none. */
function applySearch() {
  const [search, { set, word }] = [getElement("search").value, resolveState()];
  const keptWord = word ? state.word : "";
  const query = search.trim();
  updateState(
    { search, word: query ? (searchWordsCached(query, set).exact?.key ?? query) : keptWord },
    "search",
  );
}

setAttributes(getElement("search"), {
  input: applySearch,
  keydown: (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    applySearch();
    lastAction = ""; // The next search gets a new history entry.
    revealWordPanel();
  },
});

for (const id of ["group", "set"]) {
  getElement(id).addEventListener("change", () => {
    // Without a search, the new set opens at its own first word.
    updateState({ [id]: getElement(id).value, word: state.search.trim() ? state.word : "" });
  });
}

getElement("download").addEventListener("click", downloadCsv);
getElement("copy").hidden = !HAS_URL;
getElement("copy").addEventListener("click", async () => {
  const { set } = resolveState();
  const url = formatUrl({ ...state, group: set.group.name, set: set.name });
  try {
    await navigator.clipboard.writeText(url);
    getElement("status").replaceChildren("Link copied.");
  } catch {
    // The clipboard is unavailable over plain HTTP, and a browser may deny it.
    getElement("status").replaceChildren("Copy this link: ", createHtml("kbd", {}, url));
  }
});

renderPage();
document.body.ariaBusy = null;
