// The page's state: one object, mirrored in the URL's fragment and the session history.

/**
 * Each field is "" by default. `sort` is a column name, with a "-" prefix if descending.
 * @typedef {{group: string, set: string, word: string, search: string, sort: string}} State
 */

/** In a notebook the page is a `srcdoc` frame, which has no URL of its own. */
const HAS_URL = location.protocol !== "about:";

/** @returns {State} */
function parseFragment() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const get = (/** @type {string} */ name) => parameters.get(name) ?? "";
  return {
    group: get("group"),
    set: get("set"),
    word: get("word"),
    search: get("search"),
    sort: get("sort"),
  };
}

let state = parseFragment();
let lastAction = "";

/** @param {State} state */
function formatUrl(state) {
  const fragment = new URLSearchParams(Object.entries(state).filter(([, value]) => value));
  return `${location.href.split("#")[0]}#${fragment}`;
}

/** Return the sets of `group` that have rows. @param {Group} group */
const listChoices = (group) => group.sets.filter((set) => set.rows.length);
const selectableGroups = groups.filter((group) => listChoices(group).length);

/** Return the objects that `state` names. An unknown group or set gives the default. */
function resolveState() {
  const group = selectableGroups.find(({ name }) => name === state.group) ?? selectableGroups[0];
  const choices = listChoices(group);
  // Of two sets, the later (True, the higher) is the one that a reader asks about.
  const set =
    choices.find(({ name }) => name === state.set) ??
    choices[group.sets.length === 2 ? choices.length - 1 : 0];
  return { set, word: state.word ? wordsByKey.get(state.word) : set.rows[0].word };
}

/**
 * Change the state and render it. Consecutive changes with one `action` share a history entry.
 * @param {Partial<State>} changes
 */
function updateState(changes, action = "") {
  const { set } = resolveState();
  state = { ...state, group: set.group.name, set: set.name, ...changes };
  renderPage();
  if (!HAS_URL || formatUrl(state) === location.href) return;
  const method = action && action === lastAction ? "replaceState" : "pushState";
  history[method](null, "", formatUrl(state));
  lastAction = action;
}

/** @param {TextSet} set @param {Word} word */
const selectWord = (set, word, action = "") =>
  updateState({ group: set.group.name, set: set.name, word: word.key }, action);

addEventListener("popstate", () => {
  [state, lastAction] = [parseFragment(), ""];
  renderPage();
});
