// Keeps the page in step with the server, the controls and the keyboard.

/** @import {State} from "./api.js" */
/** @import {Item} from "./dom.js" */

import { Refusal, fetchPreview, fetchState, remember, search, takeToken } from "./api.js";
import { prCard, sessionCard } from "./cards.js";
import { ago, count, element, reconcile, setText, tag, updateTimes } from "./dom.js";
import { selectSessions, selectStacks, sessionKey } from "./select.js";

const POLL_MS = 600;
const RETRY_MS = 2000;
const CLOCK_MS = 20_000;
const TYPING_MS = 80;
const THEMES = ["auto", "light", "dark"];

const byId = (id) => document.getElementById(id);
const controls = byId("controls").elements;

/** @type {State | null} */
let state = null;
/** @type {string | null} */
let stateTag = null;
/** When the server last answered, in Unix seconds. */
let heardAt = 0;
/** @type {Error | null} */
let trouble = null;
/** @type {Set<string> | null} What the search found; null without one. */
let found = null;
/** @type {import("./cards.js").Opened} */
const opened = { previews: new Map(), toggle };

async function poll() {
  if (!document.hidden || !state) {
    try {
      const fresh = await fetchState(stateTag);
      [trouble, heardAt] = [null, Date.now() / 1000];
      if (fresh) {
        [state, stateTag] = [fresh.state, fresh.tag];
        await Promise.all([runSearch(), ...[...opened.previews.keys()].map(loadPreview)]);
        drawList();
      }
    } catch (error) {
      fail(error);
    }
    drawStatus();
  }
  setTimeout(poll, trouble ? RETRY_MS : POLL_MS);
}

/**
 * Dropping the tag has everything fetched again once the server is back.
 * @param {Error} error
 */
function fail(error) {
  [trouble, stateTag] = [error, null];
  drawStatus();
}

async function runSearch() {
  const query = controls.query.value;
  const urls = query.trim() ? await search(query) : null;
  if (query === controls.query.value) found = urls;
}

/** @param {string} url */
async function loadPreview(url) {
  const preview = await fetchPreview(url).catch((error) => ({ error: `It could not be loaded: ${error.message}` }));
  if (opened.previews.has(url)) opened.previews.set(url, preview);
}

/** @param {string} url */
function toggle(url) {
  if (!opened.previews.delete(url)) {
    opened.previews.set(url, null);
    loadPreview(url).then(drawList);
  }
  drawList();
}

function drawStatus() {
  const stale = state?.prs.filter((pr) => pr.stale).length ?? 0;
  const notices = (state?.notices ?? []).map(({ text, urgent }) => [urgent ? "bad" : "warn", text]);
  let [tone, word] = stale > 0 ? ["warn", "Stale"] : ["good", "Live"];
  if (stale > 0) {
    const lastRead = state.last_tick_at
      ? `GitHub was last read ${ago(state.last_tick_at)}`
      : "GitHub has not been read";
    notices.push([
      "warn",
      `${count(stale, "pull request")} may be out of date. ${lastRead}; pr-tracker status says why.`,
    ]);
  }
  if (state?.paused) notices.push(["warn", "All news is paused, until pr-tracker unpause."]);
  if (trouble) {
    const isLocked = trouble.status === 401;
    const cause = isLocked
      ? "This page has no valid token. Open the link that pr-tracker serve printed; it is new at each start."
      : `Cut off: ${trouble instanceof Refusal ? trouble.message : "pr-tracker serve does not answer"}. Trying again.`;
    notices.unshift(["bad", state ? `${cause} What you see is from ${ago(heardAt)}.` : cause]);
    [tone, word] = ["bad", isLocked ? "No token" : "Cut off"];
  }
  byId("connection").className = tone;
  setText(byId("connection"), word);
  const item = ([tone, text]) => ({ key: text, data: tone, draw: () => tag(`p.notice.${tone}`, text) });
  reconcile(byId("notices"), notices.map(item));
}

/** @returns {{urgency: number, items: Item[]}[]} */
function select(filters) {
  // A read that changed nothing must not redraw a card.
  const look = (pr) => ({ ...pr, last_refreshed_at: null, preview: opened.previews.get(pr.url) });
  if (controls.view.value === "sessions") {
    return selectSessions(state, filters).map((entry) => {
      const data = [entry.session, entry.work.map(({ pr }) => look(pr))];
      const item = { key: sessionKey(entry.session), data, draw: () => sessionCard(entry, opened) };
      return { urgency: entry.urgency, items: [item] };
    });
  }
  const item = (row) => ({ key: row.pr.url, data: [look(row.pr), row.depth], draw: () => prCard(row, opened) });
  return selectStacks(state, filters).map(({ rows, urgency }) => ({ urgency, items: rows.map(item) }));
}

function drawList() {
  if (!state) return;
  const groups = select({ state: controls.state.value, presence: controls.presence.value, found });
  const itemsOf = (groups) => groups.flatMap((group) => group.items);
  const section = (name, items) =>
    items.length > 0 ? [{ key: name, data: null, draw: () => tag("h2", name) }, ...items] : [];
  const urgent = itemsOf(groups.filter((group) => group.urgency > 0));
  const calm = itemsOf(groups.filter((group) => group.urgency === 0));
  reconcile(byId("list"), [...section("Needs attention", urgent), ...section("Nothing needs you", calm)]);

  const shown = urgent.length + calm.length;
  const hidden = itemsOf(select({ state: "all", presence: "any", found })).length - shown;
  let summary = count(shown, controls.view.value === "sessions" ? "session" : "pull request");
  if (state.prs.length === 0) summary = "No pull requests yet. They appear when an agent opens or works on one";
  else if (shown === 0) summary = "Nothing matches";
  const widen = () => element("button", { type: "button", onclick: showAll }, `Show ${hidden} more`);
  reconcile(byId("summary"), [
    { key: "count", data: summary, draw: () => tag("span", `${summary}. `) },
    ...(hidden > 0 ? [{ key: "widen", data: hidden, draw: widen }] : []),
  ]);
  const needy = state.prs.filter((pr) => pr.attention.length > 0).length;
  document.title = needy > 0 ? `(${needy}) pr-tracker` : "pr-tracker";
  byId("controls").hidden = false;
}

function showAll() {
  [controls.state.value, controls.presence.value] = ["all", "any"];
  drawList();
}

/** @param {RadioNodeList} radios */
function cycle(radios) {
  radios[([...radios].findIndex((radio) => radio.checked) + 1) % radios.length].checked = true;
  drawList();
}

/** @param {1 | -1} step */
function move(step) {
  const links = [...document.querySelectorAll(".pr-link")];
  const current = document.activeElement.closest(".summary, .prs > li, .card")?.querySelector(".pr-link");
  links[Math.max(0, Math.min(links.indexOf(current) + step, links.length - 1))]?.focus();
}

/** @type {Record<string, () => void>} */
const KEYS = {
  "/": () => controls.query.focus(),
  j: () => move(1),
  k: () => move(-1),
  t: () => document.activeElement.closest(".prs > li, .card")?.querySelector(".toggle").click(),
  y: () => document.activeElement.closest(".card")?.querySelector(".copy")?.click(),
  a: () => cycle(controls.state),
  l: () => cycle(controls.presence),
  s: () => cycle(controls.view),
};
/** @type {Record<string, () => void>} */
const SEARCH_KEYS = { Escape: () => controls.query.blur(), Enter: () => move(1), ArrowDown: () => move(1) };

/** @param {string} theme */
function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  byId("theme").textContent = `Theme: ${theme}`;
}

addEventListener("keydown", (event) => {
  const action = (event.target === controls.query ? SEARCH_KEYS : KEYS)[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  event.preventDefault();
  action();
});
let typing = 0;
controls.query.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(() => runSearch().then(drawList, fail), TYPING_MS);
});
byId("controls").addEventListener("change", drawList);
byId("controls").addEventListener("submit", (event) => event.preventDefault());
byId("theme").addEventListener("click", () => {
  const next = THEMES[(THEMES.indexOf(document.documentElement.dataset.theme) + 1) % THEMES.length];
  setTheme(remember("localStorage", "theme", next));
});
addEventListener("hashchange", takeToken);

setTheme(remember("localStorage", "theme") ?? "auto");
takeToken();
setInterval(updateTimes, CLOCK_MS);
poll();
