// The keyboard.

import { controls, cycle } from "./filters.js";
import { copyCommand } from "./resume.js";

/** @type {(() => void)[]} Keys that were pressed ahead of the search's reply, and are meant for its results. */
const held = [];

/** @param {1 | -1} step */
function move(step) {
  const links = [...document.querySelectorAll(".pr-link")];
  const current = document.activeElement.closest(".prs > li, .card")?.querySelector(".pr-link");
  links[Math.max(0, Math.min(links.indexOf(current) + step, links.length - 1))]?.focus();
}

function copy() {
  const card = document.activeElement.closest(".card");
  if (card) copyCommand(card.querySelector(".copy")?.value);
}

/** @type {Record<string, () => void>} */
const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  t: () => document.activeElement.closest(".prs > li, .card")?.querySelector(".toggle")?.click(),
  y: copy,
  a: () => cycle("state"),
  l: () => cycle("presence"),
  s: () => cycle("view"),
};

function enterSearch() {
  controls.query.focus();
  controls.query.select();
}

function enterResults() {
  controls.query.blur();
  held.push(() => (document.querySelector(".pr-link") ?? controls.query).focus());
}

/** @type {Record<string, () => void>} */
const SEARCH_KEYS = { Escape: () => controls.query.blur(), Enter: enterResults, ArrowDown: enterResults };

/** @param {KeyboardEvent} event */
export function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const isTyping = event.target === controls.query;
  if (isTyping && event.key in SEARCH_KEYS) SEARCH_KEYS[event.key]();
  else if (!isTyping && event.key in KEYS) held.push(KEYS[event.key]);
  else if (!isTyping && event.key === "/") enterSearch();
  else return;
  event.preventDefault();
  playHeldKeys();
}

/** Call it once the list shows a search's results. */
export function playHeldKeys() {
  const isListCurrent = document.getElementById("list").dataset.searched === controls.query.value;
  if (isListCurrent) for (const action of held.splice(0)) action();
}

export function dropHeldKeys() {
  held.length = 0;
}
