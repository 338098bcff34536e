// A session's resume command, and copying it.

/** @import {Pr, Session} from "./api.js" */

import { tag } from "./dom.js";

const COPIED_MS = 5000;
/** Long enough to copy it by hand. */
const SELECTED_MS = 30_000;

let hiding = 0;

/**
 * Whether to go to a pane, resume or refuse is for `pr-tracker resume` to decide, when it is run.
 * @param {Session} session
 * @param {Pr} pr
 */
export function resumeCommand(session, pr) {
  // Pasted into a terminal, a control character acts whatever the quotes.
  const id = [session.session_id, session.pane].find((id) => id && !/\p{Cc}/u.test(id));
  const flags = [...(pr.state === "open" ? [] : ["--all"]), ...(id ? ["--session", id] : [])];
  return ["pr-tracker", "resume", pr.url, ...flags].map(quote).join(" ");
}

/**
 * A word as sh, bash, zsh and fish all read it.
 * @param {string} word
 */
function quote(word) {
  return /^[\w%./:-][\w%./:=-]*$/.test(word) ? word : `'${word.replace(/['\\]/g, (special) => `'\\${special}'`)}'`;
}

/**
 * Copies a command, and shows the whole of it.
 * @param {string | undefined} command
 */
export async function copyCommand(command) {
  if (!command) return announce(COPIED_MS, "Nothing was copied: it has no session.");
  const code = tag("code", command);
  try {
    await navigator.clipboard.writeText(command);
    announce(COPIED_MS, "Copied ", code);
  } catch {
    // Only HTTPS and loopback pages have the clipboard.
    announce(SELECTED_MS, "Copy this: ", code);
    getSelection().selectAllChildren(code);
  }
}

/**
 * @param {number} milliseconds
 * @param {...(Node | string)} content
 */
function announce(milliseconds, ...content) {
  const toast = document.getElementById("toast");
  toast.replaceChildren(...content);
  clearTimeout(hiding);
  hiding = setTimeout(() => toast.replaceChildren(), milliseconds);
}
