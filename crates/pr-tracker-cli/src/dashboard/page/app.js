// Keeps the page in step with the server and the controls.

import { fetchPreview, fetchProblems, fetchState, takeToken } from "./api.js";
import { updateTimes } from "./dom.js";
import { choose, controls, currentFilters, loadFilters, runSearch, saveFilters } from "./filters.js";
import { dropHeldKeys, onKey, playHeldKeys } from "./keys.js";
import { drawList } from "./list.js";
import { keepPlace } from "./patch.js";
import { copyCommand } from "./resume.js";
import { drawStatus } from "./status.js";
import { recall, remember } from "./storage.js";

const POLL_MS = 600;
const RETRY_MS = 2000;
/** A watcher can end with no change to the state, so problems are also asked for by the clock. */
const PROBLEMS_MS = 3000;
const CLOCK_MS = 20_000;
const TYPING_MS = 80;
const THEMES = ["auto", "light", "dark"];

const byId = (id) => document.getElementById(id);

/** @type {import("./api.js").State | null} */
let state = null;
/** @type {string | null} */
let stateTag = null;
/** @type {import("./status.js").Connection} */
const connection = { trouble: null, heardAt: 0, problems: [] };
let problemsAt = 0;
/** @type {import("./cards.js").Previews} */
const previews = new Map();
/** The PRs opened since the filters last changed. One must not vanish from under its reader because it merged. */
const pinned = new Set();
let typing = 0;

async function poll() {
  if (!document.hidden || !state) await update().catch(fail);
  setTimeout(poll, connection.trouble ? RETRY_MS : POLL_MS);
}

async function update() {
  const fresh = await fetchState(stateTag);
  if (!fresh && !connection.trouble && performance.now() - problemsAt < PROBLEMS_MS) return;
  const loads = fresh ? [runSearch(), ...[...previews.keys()].map(loadPreview)] : [];
  const [problems] = await Promise.all([fetchProblems(), ...loads]);
  Object.assign(connection, { trouble: null, heardAt: Date.now() / 1000, problems });
  problemsAt = performance.now();
  if (fresh) [state, stateTag] = [fresh.state, fresh.tag];
  keepPlace(() => {
    drawStatus(state, connection);
    if (fresh) draw();
  });
  if (fresh) playHeldKeys();
}

/**
 * Dropping the tag has everything fetched again once the server is back.
 * @param {Error} error
 */
function fail(error) {
  [connection.trouble, stateTag] = [error, null];
  dropHeldKeys();
  keepPlace(() => drawStatus(state, connection));
}

function draw() {
  if (!state) return;
  byId("controls").hidden = state.prs.length === 0;
  drawList(state, controls.view.value, { ...currentFilters(), pinned }, previews);
}

/** @param {string} url */
async function loadPreview(url) {
  const preview = await fetchPreview(url).catch((error) => ({ error: `It could not be loaded: ${error.message}` }));
  if (previews.has(url)) previews.set(url, preview);
}

/** @param {string} url */
function toggle(url) {
  if (previews.delete(url)) {
    pinned.delete(url);
  } else {
    previews.set(url, null);
    pinned.add(url);
    loadPreview(url).then(draw);
  }
  draw();
}

function refilter() {
  pinned.clear();
  saveFilters();
  draw();
}

/** @param {string} theme */
function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  byId("theme").textContent = `Theme: ${theme}`;
}

/** @type {Record<string, (value: string) => void>} What each class of button does. */
const BUTTONS = {
  toggle,
  copy: copyCommand,
  widen() {
    choose("state", "all");
    choose("presence", "any");
  },
  theme() {
    remember("theme", THEMES[(THEMES.indexOf(document.documentElement.dataset.theme) + 1) % THEMES.length]);
    setTheme(recall("theme"));
  },
};

addEventListener("click", ({ target }) => BUTTONS[target.closest("button")?.className]?.(target.value));
addEventListener("keydown", onKey);
addEventListener("hashchange", takeToken);
controls.query.addEventListener("input", () => {
  dropHeldKeys();
  pinned.clear();
  clearTimeout(typing);
  typing = setTimeout(() => runSearch().then(refilter).then(playHeldKeys, fail), TYPING_MS);
});
byId("controls").addEventListener("change", refilter);
byId("controls").addEventListener("submit", (event) => event.preventDefault());

setTheme(recall("theme") ?? "auto");
takeToken();
loadFilters();
setInterval(updateTimes, CLOCK_MS);
poll();
