// Building the page. Strings only ever become text nodes; the content security policy refuses any other way.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @param {string} name A tag and its classes, such as `p.muted`.
 * @param {Record<string, unknown>} properties
 * @param {...Child} children
 * @returns {HTMLElement}
 */
export function element(name, properties = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const made = Object.assign(document.createElement(tag), properties);
  made.classList.add(...classes);
  made.append(...children.filter(Boolean));
  return made;
}

/**
 * An element with no properties.
 * @param {string} name
 * @param {...Child} children
 */
export const tag = (name, ...children) => element(name, {}, ...children);

/**
 * Names an element among its siblings, so that an update finds it again wherever it has moved.
 * @param {string | number} key
 * @param {HTMLElement} made
 */
export function keyed(key, made) {
  made.dataset.key = key;
  return made;
}

/**
 * A sentence in which what is between backticks is code.
 * @param {string} text
 * @returns {Child[]}
 */
export const prose = (text) => text.split(/`([^`]+)`/).map((part, place) => (place % 2 ? tag("code", part) : part));

/**
 * Sets text only if it differs, so that a screen reader does not repeat it.
 * @param {HTMLElement} target
 * @param {string} text
 */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/**
 * A link that opens elsewhere, or plain text if `url` is not a web address.
 * @param {string} name
 * @param {string | null} url
 * @param {...Child} children
 */
export function link(name, url, ...children) {
  if (!url?.startsWith("https://")) return tag("span", ...children);
  return element(name, { href: url, target: "_blank", rel: "noopener noreferrer" }, ...children);
}

/**
 * @param {number} seconds A Unix time.
 * @param {string} wording Where the span since then goes, as `%`.
 */
export function ago(seconds, wording = "% ago") {
  const minutes = Math.floor((Date.now() / 1000 - seconds) / 60);
  if (minutes < 1) return "just now";
  if (minutes < 120) return wording.replace("%", `${minutes}m`);
  return wording.replace("%", minutes < 2880 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / 1440)}d`);
}

/**
 * A time that `updateTimes` keeps current.
 * @param {number} seconds
 * @param {string} [wording] As for `ago`.
 */
export function time(seconds, wording) {
  const date = new Date(seconds * 1000);
  const made = element("time", { dateTime: date.toISOString(), title: String(date) }, ago(seconds, wording));
  if (wording) made.dataset.wording = wording;
  return made;
}

export function updateTimes() {
  for (const each of document.querySelectorAll("time")) {
    setText(each, ago(Date.parse(each.dateTime) / 1000, each.dataset.wording));
  }
}

/**
 * @param {number} number
 * @param {string} noun
 */
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
