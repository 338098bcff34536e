// Each operation of the native module, with its signature. index.d.ts has the types and the documentation.
// @ts-check
"use strict";

const { existsSync } = require("node:fs");
const { join } = require("node:path");

const { PrTrackerError, checkOptions, decode, encode, encodePayload, seconds, typeError, wellFormed } =
  require("./wire.js");

const native = require(join(__dirname, "dist", "pr-tracker.node"));
const executable = [join(__dirname, "dist", "pr-tracker")].find(existsSync);
const version = native.VERSION;

/** @typedef {import("./index.d.ts").Tracker} Declared */
/** @typedef {typeof import("./index.d.ts")} Exports */

/**
 * Turns a token provider into the function that the native module calls, which must never throw.
 * @param {unknown} provider
 */
function answering(provider) {
  if (typeof provider !== "function") throw typeError("tokenProvider: expected a function");
  return async (/** @type {[number, string]} */ [question, host]) => {
    try {
      const token = await provider(host);
      if (typeof token !== "string") throw typeError("expected a string");
      native.answerToken(question, true, token);
    } catch (error) {
      native.answerToken(question, false, error instanceof Error ? String(error.message) : "it failed");
    }
  };
}

/**
 * @param {unknown} signal
 * @returns {asserts signal is AbortSignal | null | undefined}
 */
function checkSignal(signal) {
  if (signal != null && !(signal instanceof AbortSignal)) throw typeError("signal: expected an AbortSignal");
  signal?.throwIfAborted();
}

/** @implements {Declared} */
class Tracker {
  #handle;

  /** @param {unknown} [options] */
  constructor(options) {
    const { tokenProvider, ...given } = checkOptions(options);
    // A watcher inherits the environment.
    const packaged = given.environment === false ? undefined : executable;
    const encoded = encode({ executable: given.executable ?? packaged }, given);
    const askForToken = tokenProvider == null ? undefined : answering(tokenProvider);
    try {
      this.#handle = new native.Handle(encoded, askForToken);
    } catch (refusal) {
      decode(/** @type {Error} */ (refusal).message);
    }
  }

  /**
   * A request or a lock can take seconds, so a call gets a thread of its own, and leaves libuv's four to the host.
   * @param {string} name
   * @param {Record<string, unknown>} positional
   * @param {unknown} [options]
   */
  async #call(name, positional, options) {
    return decode(await this.#handle.callOnThread(name, encode(positional, options), ""));
  }

  /**
   * A request cannot be taken back, so an abort rejects the call at once and lets it end unheard.
   * @param {string} name
   * @param {Record<string, unknown>} positional
   * @param {unknown} options
   */
  async #callAbandonable(name, positional, options) {
    const { signal, ...rest } = checkOptions(options);
    checkSignal(signal);
    return new Promise((resolve, reject) => {
      const abandon = () => reject(signal?.reason);
      signal?.addEventListener("abort", abandon, { once: true });
      const call = this.#call(name, positional, rest);
      call.finally(() => signal?.removeEventListener("abort", abandon)).then(resolve, reject);
    });
  }

  /**
   * The hook runs after every tool call and never uses the network, so it does take the pool, which is quicker.
   * @param {string} name
   * @param {unknown} payload
   * @param {unknown} options
   */
  async #callHook(name, payload, options) {
    return decode(await this.#handle.callInPool(name, encode({}, options), encodePayload(payload)));
  }

  /**
   * @param {string} name
   * @param {unknown} payload
   * @param {Record<string, unknown>} options
   * @param {unknown} signal
   */
  async #callUntilAborted(name, payload, options, signal) {
    checkSignal(signal);
    const cancellation = new native.Cancellation();
    const cancel = () => cancellation.cancel();
    signal?.addEventListener("abort", cancel);
    try {
      return decode(await this.#handle.callOnThread(name, encode(options), encodePayload(payload), cancellation));
    } finally {
      // This also keeps the cancellation from being collected, which would end the call.
      signal?.removeEventListener("abort", cancel);
      cancel();
    }
  }

  /** @type {Declared["hook"]} */
  hook(payload, options) {
    return this.#callHook("hook", payload, options);
  }

  /** @type {Declared["claimHook"]} */
  claimHook(payload, options) {
    return this.#callHook("claim_hook", payload, options);
  }

  /** @type {Declared["wait"]} */
  async wait(payload, options) {
    const { signal, timeout, ...rest } = checkOptions(options);
    const given = { ...rest, timeout: seconds("timeout", timeout) };
    const claim = await this.#callUntilAborted("wait", payload, given, signal);
    if (!options?.signal?.aborted) return claim;
    // The abort came between the claim and now. If this fails, the claim lapses by itself.
    if (claim) await this.release(claim).catch(() => {});
    throw options.signal.reason;
  }

  /** @type {Declared["waitSession"]} */
  async waitSession(session, options) {
    const { signal, timeout, ...rest } = checkOptions(options);
    const given = { ...rest, session, timeout: seconds("timeout", timeout) };
    const waited = await this.#callUntilAborted("wait_session", "", given, signal);
    if (!options?.signal?.aborted) return waited;
    if (waited.claim) await this.release(waited.claim).catch(() => {});
    throw options.signal.reason;
  }

  /** @type {Declared["claim"]} */
  claim(session) {
    return this.#call("claim", { session });
  }

  /** @type {Declared["acknowledge"]} */
  async acknowledge(claim) {
    await this.#call("acknowledge", { claim });
  }

  /** @type {Declared["extend"]} */
  extend(claim) {
    return this.#call("extend", { claim });
  }

  /** @type {Declared["release"]} */
  async release(claim) {
    await this.#call("release", { claim });
  }

  /** @type {Declared["peek"]} */
  peek(session) {
    return this.#call("peek", { session });
  }

  /** @type {Declared["drain"]} */
  drain(session) {
    return this.#call("drain", { session });
  }

  /** @type {Declared["flush"]} */
  flush(session, options) {
    return this.#call("flush", { session }, options);
  }

  /** @type {Declared["record"]} */
  async record(urls, options) {
    const text = wellFormed(checkOptions(options).text);
    return this.#call("record", { urls: typeof urls === "string" ? [urls] : urls, text }, options);
  }

  /** @type {Declared["adopt"]} */
  adopt(reference, options) {
    return this.#call("adopt", { reference }, options);
  }

  /** @type {Declared["adoptMine"]} */
  adoptMine() {
    return this.#call("adopt_mine", {});
  }

  /** @type {Declared["untrack"]} */
  untrack(reference, options) {
    return this.#call("untrack", { reference }, options);
  }

  /** @type {Declared["untrackAll"]} */
  untrackAll(session) {
    return this.#call("untrack_all", { session });
  }

  /** @type {Declared["list"]} */
  list(options) {
    return this.#call("list", {}, options);
  }

  /** @type {Declared["show"]} */
  show(reference, options) {
    return this.#callAbandonable("show", { reference }, options);
  }

  /** @type {Declared["checkLog"]} */
  checkLog(reference, check, options) {
    return this.#callAbandonable("check_log", { reference, check }, options);
  }

  /** @type {Declared["feedbackList"]} */
  feedbackList(references, options) {
    const given = { references: typeof references === "string" ? [references] : references };
    return this.#call("feedback_list", given, options);
  }

  /** @type {Declared["feedbackShow"]} */
  feedbackShow(identity, options) {
    return this.#call("feedback_show", { identity }, options);
  }

  /** @type {Declared["feedbackTick"]} */
  feedbackTick(options) {
    return this.#call("feedback_tick", {}, options);
  }

  /** @type {Declared["feedbackAck"]} */
  feedbackAck(identities, options) {
    const given = { identities: typeof identities === "string" ? [identities] : identities };
    return this.#call("feedback_ack", given, options);
  }

  /** @type {Declared["feedbackReset"]} */
  feedbackReset(session) {
    return this.#call("feedback_reset", { session });
  }

  /** @type {Declared["feedbackStatus"]} */
  feedbackStatus(session) {
    return this.#call("feedback_status", { session });
  }

  /** @type {Declared["refresh"]} */
  refresh(options) {
    return this.#callAbandonable("refresh", {}, options);
  }

  /** @type {Declared["watch"]} */
  async watch(options) {
    const { signal, ...rest } = checkOptions(options);
    const end = await this.#callUntilAborted("watch", "", rest, signal);
    options?.signal?.throwIfAborted();
    return end;
  }

  /** @type {Declared["startWatcher"]} */
  async startWatcher() {
    await this.#call("start_watcher", {});
  }

  /** @type {Declared["scanPanes"]} */
  async scanPanes(options) {
    const { signal, ...rest } = checkOptions(options);
    const scan = await this.#callUntilAborted("scan_panes", "", rest, signal);
    options?.signal?.throwIfAborted();
    return scan;
  }

  /** @type {Declared["status"]} */
  status() {
    return this.#call("status", {});
  }

  /** @type {Declared["summary"]} */
  summary(session) {
    return this.#call("summary", { session });
  }

  /** @type {Declared["log"]} */
  async log(reference, options) {
    return this.#call("log", { reference, since: seconds("since", checkOptions(options).since) }, options);
  }

  /** @type {Declared["events"]} */
  async *events(options) {
    const { signal, kinds, ...rest } = checkOptions(options);
    /** @type {Record<string, unknown>} */
    const given = { ...rest, kinds: typeof kinds === "string" ? [kinds] : kinds };
    for (;;) {
      const page = await this.#callUntilAborted("events", "", given, signal);
      for (const event of page.events) {
        options?.signal?.throwIfAborted();
        yield event;
      }
      options?.signal?.throwIfAborted();
      if (page.events.length === 0) return;
      given.after = page.after;
    }
  }

  /** @type {Declared["waitUntil"]} */
  async waitUntil(reference, options) {
    const { signal, timeout, ...rest } = checkOptions(options);
    const given = { ...rest, reference, timeout: seconds("timeout", timeout) };
    const waited = await this.#callUntilAborted("wait_until", "", given, signal);
    options?.signal?.throwIfAborted();
    return waited;
  }

  /** @type {Declared["who"]} */
  who(query, options) {
    return this.#call("who", { query }, options);
  }

  /** @type {Declared["tell"]} */
  tell(query, text, options) {
    return this.#call("tell", { query, text: wellFormed(text) }, options);
  }

  /** @type {Declared["board"]} */
  board() {
    return this.#call("board", {});
  }

  /** @type {Declared["why"]} */
  why(reference, options) {
    return this.#call("why", { reference }, options);
  }

  /** @type {Declared["defer"]} */
  defer(reference, text, options) {
    return this.#call("defer", { reference, text: wellFormed(text) }, options);
  }

  /** @type {Declared["dismiss"]} */
  dismiss(reference, options) {
    return this.#call("dismiss", { reference }, options);
  }

  /** @type {Declared["overview"]} */
  overview() {
    return this.#call("overview", {});
  }

  /** @type {Declared["preview"]} */
  preview(url) {
    return this.#call("preview", { url });
  }

  /** @type {Declared["pause"]} */
  async pause(reference, options) {
    return this.#call("pause", { reference, duration: seconds("duration", checkOptions(options).duration) }, options);
  }

  /** @type {Declared["unpause"]} */
  unpause(reference, options) {
    return this.#call("unpause", { reference }, options);
  }

  /** @type {Declared["init"]} */
  init() {
    return this.#call("init", {});
  }
}

/** @type {Exports["classify"]} */
function classify(command, output, options) {
  const given = encode({ command: wellFormed(command), output: wellFormed(output) }, options);
  return decode(native.callFunction("classify", given));
}

/** @type {Exports["extractUrls"]} */
function extractUrls(text) {
  return decode(native.callFunction("extract_urls", encode({ text: wellFormed(text) })));
}

/** @type {Exports["diffEvents"]} */
function diffEvents(before, after) {
  return decode(native.callFunction("diff_events", encode({ before, after })));
}

/** @type {Exports["diffNext"]} */
function diffNext(state, reading) {
  return decode(native.callFunction("diff_next", encode({ state, reading })));
}

/** @type {Exports["excerptLog"]} */
function excerptLog(log) {
  return decode(native.callFunction("excerpt_log", encode({ log: wellFormed(log) })));
}

/** @type {Exports["ledgerSchema"]} */
function ledgerSchema() {
  return decode(native.callFunction("ledger_schema", encode({})));
}

/** @type {Exports["groupStacks"]} */
function groupStacks(prs) {
  return decode(native.callFunction("group_stacks", encode({ prs })));
}

module.exports = {
  PrTrackerError,
  Tracker,
  classify,
  diffEvents,
  diffNext,
  excerptLog,
  extractUrls,
  groupStacks,
  ledgerSchema,
  version,
};
