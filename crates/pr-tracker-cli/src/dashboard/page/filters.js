// The search box and the filters. They are kept in the address, so that a reload or a bookmark has them.

import { search } from "./api.js";

const form = document.getElementById("controls");
export const controls = form.elements;
const DEFAULTS = Object.fromEntries(new FormData(form));

/** @type {Set<string> | null} The URLs that the search found; null without one. */
let found = null;
/** The text that found them. */
let searched = "";

/** @returns {import("./select.js").Filters} */
export function currentFilters() {
  return { state: controls.state.value, presence: controls.presence.value, found, searched };
}

export async function runSearch() {
  const query = controls.query.value;
  const urls = query.trim() ? await search(query) : null;
  if (query === controls.query.value) [found, searched] = [urls, query];
}

export function loadFilters() {
  const saved = new URLSearchParams(location.search);
  for (const name of Object.keys(DEFAULTS)) if (saved.has(name)) controls[name].value = saved.get(name);
}

export function saveFilters() {
  const address = new URL(location.href);
  address.search = new URLSearchParams([...new FormData(form)].filter(([name, value]) => value !== DEFAULTS[name]));
  if (address.href !== location.href) history.replaceState(null, "", address);
}

/**
 * Changes a filter as a click on it would.
 * @param {string} name
 * @param {string} value
 */
export function choose(name, value) {
  controls[name].value = value;
  controls[name][0].dispatchEvent(new Event("change", { bubbles: true }));
}

/** @param {string} name */
export function cycle(name) {
  const values = [...controls[name]].map((radio) => radio.value);
  choose(name, values[(values.indexOf(controls[name].value) + 1) % values.length]);
}
