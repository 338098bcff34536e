// The cards under their headings, and the line below them.

/** @import {State} from "./api.js" */
/** @import {Previews} from "./cards.js" */
/** @import {Item} from "./patch.js" */
/** @import {Filters} from "./select.js" */

import { needCard, prCard, sessionCard } from "./cards.js";
import { count, prose, tag } from "./dom.js";
import { keepFocus, reconcile } from "./patch.js";
import { GROUPS, groupOf, selectNeeds, selectPrs, selectSessions, sessionKey } from "./select.js";

const FIRST_STEPS =
  "No pull requests yet. Run `pr-tracker adopt --mine` to watch those that you have open. " +
  "After `pr-tracker setup`, each one that an agent opens appears here.";

/** @type {Record<string, (state: State, filters: Filters, previews: Previews) => (Item & {group: string})[]>} */
const VIEWS = {
  prs: (state, filters, previews) =>
    selectPrs(state, filters).map((row) => ({
      group: groupOf(row.pr),
      key: row.pr.url,
      data: [looks(row.pr, previews), row.depth],
      draw: () => prCard(row, previews),
    })),
  sessions: (state, filters, previews) =>
    selectSessions(state, filters).map((worker) => ({
      group: groupOf(worker.work[0].pr),
      key: sessionKey(worker.session),
      data: [worker.session, worker.work.map(({ pr }) => looks(pr, previews))],
      draw: () => sessionCard(worker, previews),
    })),
};

/** What a card is drawn from. A read that changed nothing must not redraw it. */
const looks = (pr, previews) => ({ ...pr, last_refreshed_at: null, preview: previews.get(pr.url) });

/**
 * @param {State} state
 * @param {"prs" | "sessions"} view
 * @param {Filters} filters
 * @param {Previews} previews
 */
export function drawList(state, view, filters, previews) {
  const cards = VIEWS[view](state, filters, previews);
  const need = (each) => ({ group: "needs_you", key: each.text, data: null, draw: () => needCard(each) });
  const needs = selectNeeds(state, filters).map(need);
  const groups = Map.groupBy([...needs, ...cards], (item) => item.group);
  const section = ([group, items]) => {
    // A count of sessions would be taken for one of PRs, and disagree with the tab's title.
    const text = view === "prs" ? `${GROUPS[group]} (${items.length})` : GROUPS[group];
    return [{ key: group, data: text, draw: () => tag(`h2.${group}`, text) }, ...items];
  };
  const list = document.getElementById("list");
  keepFocus(() => reconcile(list, [...groups].flatMap(section)));
  list.dataset.searched = filters.searched;

  const hidden = VIEWS[view](state, { ...filters, state: "all", presence: "any" }, previews).length - cards.length;
  const text = summary(state, filters, cards.length, view === "prs" ? "pull request" : "session");
  reconcile(document.getElementById("summary"), [
    { key: "count", data: text, draw: () => tag("span", ...prose(`${text} `)) },
    ...(hidden > 0 ? [{ key: "widen", data: hidden, draw: () => tag("button.widen", `Show ${hidden} more`) }] : []),
  ]);
  document.title = state.attention.length > 0 ? `(${state.attention.length}) pr-tracker` : "pr-tracker";
}

/**
 * @param {State} state
 * @param {Filters} filters
 * @param {number} shown
 * @param {string} noun
 */
function summary(state, filters, shown, noun) {
  if (state.prs.length === 0) return FIRST_STEPS;
  if (shown > 0) return `${count(shown, noun)}.`;
  return filters.state === "attention" && state.attention.length === 0 ? "Nothing needs you." : "Nothing matches.";
}
