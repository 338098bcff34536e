// Changing the page under its reader, who keeps their place, their focus and the scroll of each log.

/** @typedef {{key: string, data: unknown, draw: () => HTMLElement}} Item */

/** @type {WeakMap<Element, string>} The data that each item was drawn from. */
const signatures = new WeakMap();

/**
 * Makes `parent` show `items`. Only those whose data changed are drawn again, and they are patched in place.
 * @param {HTMLElement} parent
 * @param {Item[]} items
 */
export function reconcile(parent, items) {
  const [before, number] = [byKey(parent), numbering()];
  const update = ({ key, data, draw }) => {
    const [old, signature] = [before.get(number(key)), JSON.stringify(data)];
    if (old && signatures.get(old) === signature) return old;
    const fresh = draw();
    fresh.dataset.key = key;
    const child = patch(old, fresh);
    signatures.set(child, signature);
    return child;
  };
  arrange(parent, items.map(update));
}

/**
 * A parent's children by their `data-key`, or else their tag, and then their place among those that share it.
 * @param {Node} parent
 * @returns {Map<string, Node>}
 */
function byKey(parent) {
  const number = numbering();
  return new Map([...parent.childNodes].map((child) => [number(child.dataset?.key ?? child.nodeName), child]));
}

/** Gives a function that tells equal keys apart by their order, since two checks can have one name. */
function numbering() {
  const seen = new Map();
  return (key) => `${key} ${seen.set(key, (seen.get(key) ?? 0) + 1).get(key)}`;
}

/**
 * Makes `old` look like `fresh`, and returns whichever of them is to be shown.
 * @param {Node | undefined} old
 * @param {Node} fresh
 */
function patch(old, fresh) {
  if (old?.nodeName !== fresh.nodeName) return fresh;
  if (old.isEqualNode(fresh)) return old;
  if (old instanceof Text) return Object.assign(old, { data: fresh.data });
  // Whether a fold is open is the reader's choice.
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const before = byKey(old);
  const children = [...byKey(fresh)].map(([key, child]) => patch(before.get(key), child));
  arrange(old, children);
  return old;
}

/**
 * @param {Node} parent
 * @param {Node[]} children
 */
function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.childNodes]) if (!wanted.has(child)) child.remove();
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
}

/**
 * Runs `change`, and then gives back what an element loses when it is moved: its focus and its scroll.
 * @param {() => void} change
 */
export function keepFocus(change) {
  const focused = document.activeElement;
  const card = focused.closest(".card");
  const scrolls = [...document.querySelectorAll(".quote")].map((quote) => [quote, quote.scrollTop]);
  change();
  for (const [quote, top] of scrolls) if (quote.scrollTop !== top) quote.scrollTop = top;
  if (document.activeElement === focused) return;
  (focused.isConnected ? focused : card?.querySelector(".pr-link"))?.focus({ preventScroll: true });
}

/**
 * Runs `change`, and then scrolls so that what is being read is where it was, even if its card has changed group.
 * @param {() => void} change
 */
export function keepPlace(change) {
  const focused = document.activeElement.closest("#list *");
  const open = [...document.querySelectorAll(".quote"), ...document.querySelectorAll(".card:has(.details)")];
  const anchors = [focused, focused?.closest(".card"), ...open].filter(isInSight);
  const tops = anchors.map((anchor) => anchor.getBoundingClientRect().top);
  change();
  const kept = anchors.findIndex((anchor) => anchor.checkVisibility());
  const shift = kept < 0 ? 0 : anchors[kept].getBoundingClientRect().top - tops[kept];
  // Any scroll, even by nothing, would stop one that a finger has begun.
  if (shift !== 0) scrollBy(0, shift);
}

/** @param {Element | null | undefined} element */
function isInSight(element) {
  const box = element?.checkVisibility() && element.getBoundingClientRect();
  return box && box.bottom > 0 && box.top < innerHeight;
}
