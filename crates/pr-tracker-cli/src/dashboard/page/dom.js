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

/** @typedef {{key: string, data: unknown, draw: () => HTMLElement}} Item */

/** @type {WeakMap<Element, {key: string, signature: string}>} */
const drawn = new WeakMap();
const CONTROLS = "a, button";

/**
 * Makes `parent` show `items`. Only those whose data changed are drawn again, so focus and selected text survive.
 * @param {HTMLElement} parent
 * @param {Item[]} items
 */
export function reconcile(parent, items) {
  const before = new Map([...parent.children].map((child) => [drawn.get(child).key, child]));
  const focused = document.activeElement;
  const holder = [...parent.children].find((child) => child.contains(focused));
  const place = holder && [...holder.querySelectorAll(CONTROLS)].indexOf(focused);

  const wanted = new Map();
  for (const { key, data, draw } of items) {
    const signature = JSON.stringify(data);
    const child = drawn.get(before.get(key))?.signature === signature ? before.get(key) : draw();
    drawn.set(child, { key, signature });
    wanted.set(key, child);
  }
  for (const [key, child] of before) if (wanted.get(key) !== child) child.remove();
  let next = parent.firstElementChild;
  for (const child of wanted.values()) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
  if (holder && document.activeElement !== focused) {
    wanted.get(drawn.get(holder).key)?.querySelectorAll(CONTROLS)[place]?.focus({ preventScroll: true });
  }
}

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

/** @param {number} seconds A Unix time. */
export function ago(seconds) {
  const minutes = Math.floor((Date.now() / 1000 - seconds) / 60);
  if (minutes < 1) return "just now";
  if (minutes < 120) return `${minutes}m ago`;
  return minutes < 2880 ? `${Math.floor(minutes / 60)}h ago` : `${Math.floor(minutes / 1440)}d ago`;
}

/**
 * A time that `updateTimes` keeps current.
 * @param {number} seconds
 */
export function time(seconds) {
  const date = new Date(seconds * 1000);
  return element("time", { dateTime: date.toISOString(), title: String(date) }, ago(seconds));
}

export function updateTimes() {
  for (const each of document.querySelectorAll("time")) setText(each, ago(Date.parse(each.dateTime) / 1000));
}

/**
 * @param {number} number
 * @param {string} noun
 */
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
