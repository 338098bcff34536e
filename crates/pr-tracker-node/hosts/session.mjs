// One agent session, as the hook contract sees it. Pi's and opencode's adapters only translate their events into this.
import { delimiter } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

/** @import { Claim, Tracker } from "../index.mjs" */
/** @import { Adapter, Session as Declared, ToolCall } from "../session.mjs" */

/** Long enough for a host that compacts the conversation first. */
const TURN_START_MILLISECONDS = 2 * 60 * 1000;
const RETRY_MILLISECONDS = 2000;
/** Well within the fifteen seconds that a claim lasts. */
const EXTEND_MILLISECONDS = 5000;
/** How often a session with nothing to wait for looks again, since a PR can be adopted for it from elsewhere. */
const IDLE_MILLISECONDS = 3000;
/** The longest pause between two tries of a host that keeps refusing a wake. */
const MAX_RETRY_MILLISECONDS = 5 * 60 * 1000;

/**
 * `session.d.mts` describes the part that is promised.
 *
 * @implements {Declared}
 */
export class Session {
  #tracker;
  #adapter;
  /** @type {Set<Claim>} */
  #unconfirmed = new Set();
  /** @type {AbortController | undefined} */
  #listener;
  /** @type {NodeJS.Timeout | undefined} */
  #extending;
  #continued = false;
  #lastProblem = "";

  /**
   * @param {Tracker} tracker
   * @param {Adapter} adapter
   * @param {string} id
   * @param {string} cwd
   */
  constructor(tracker, adapter, id, cwd) {
    this.#tracker = tracker;
    this.#adapter = adapter;
    this.id = id;
    this.cwd = cwd;
  }

  get hasUnconfirmed() {
    return this.#unconfirmed.size > 0;
  }

  /**
   * What is already queued stays queued: no turn runs yet, and the waiter may have to start one for it.
   *
   * @param {"startup" | "resume" | "clear" | "fork"} source
   */
  async start(source) {
    await this.#release(await this.#hook("SessionStart", { source }));
  }

  /**
   * A turn begins. Returns the news to go with its prompt.
   *
   * @param {{ automated: boolean }} origin Only a prompt that a person typed renews the allowance of wakes.
   */
  async prompt({ automated }) {
    this.stopListening();
    this.#continued = false;
    return this.#handOver(await this.#hook("UserPromptSubmit", { automated }));
  }

  /**
   * Records what the call did. Returns the news to add to its result.
   *
   * @param {ToolCall} call
   */
  async afterTool(call) {
    const claim = await this.#hook("PostToolUse", {
      cwd: call.cwd ?? this.cwd,
      tool_name: call.name,
      tool_input: call.input,
      tool_response: { stdout: call.output, isError: call.failed, persistedOutputPath: call.fullOutputPath },
      agent_id: call.unseen ? "nested" : undefined,
    });
    return this.#handOver(claim);
  }

  /**
   * Returns why the call must not run, if it would post an unsigned comment.
   *
   * @param {Pick<ToolCall, "name" | "input" | "cwd">} call
   */
  async refusal({ name, input, cwd = this.cwd }) {
    return (await this.#hook("PreToolUse", { cwd, tool_name: name, tool_input: input }, "guard"))?.text;
  }

  /** The model has finished. Returns news that is worth carrying on for, at most once in a turn. */
  async continuation() {
    if (this.#continued) return undefined;
    await this.#releaseUnconfirmed();
    const claim = await this.#hook("Stop", {});
    if (!claim?.reply || "systemMessage" in claim.reply) return undefined;
    this.#continued = true;
    return this.#handOver(claim);
  }

  /** The turn is over. Returns what stays queued, for the person to read. */
  async endTurn() {
    await this.#releaseUnconfirmed();
    return (await this.#hook("Stop", { stop_hook_active: true }))?.text;
  }

  /**
   * Waits in the background for news that is worth a turn, until the next turn begins.
   *
   * @param {(text: string) => boolean | Promise<boolean>} wake Starts a turn. `false` says that the host cannot now.
   * @param {number} [afterMilliseconds]
   */
  listen(wake, afterMilliseconds = 0) {
    this.stopListening();
    const listener = (this.#listener = new AbortController());
    void this.#listen(wake, afterMilliseconds, listener.signal);
  }

  stopListening() {
    this.#listener?.abort();
    this.#listener = undefined;
  }

  /**
   * Marks as delivered whatever these texts hold.
   *
   * @param {string[]} texts From the conversation as the host has stored it for the model.
   */
  async confirm(texts) {
    const arrived = [...this.#unconfirmed].filter((claim) => texts.some((text) => text.includes(claim.text)));
    for (const claim of arrived) this.#unconfirmed.delete(claim);
    await Promise.all(arrived.map((claim) => this.#attempt(() => this.#tracker.acknowledge(claim))));
  }

  /** Lets go of the session without ending it, as when the host reloads its extensions. */
  async detach() {
    this.stopListening();
    await this.#releaseUnconfirmed();
  }

  /** @param {"clear" | "other"} reason */
  async end(reason) {
    await this.detach();
    await this.#hook("SessionEnd", { reason });
  }

  /**
   * @param {(text: string) => boolean | Promise<boolean>} wake
   * @param {number} pause
   * @param {AbortSignal} signal
   */
  async #listen(wake, pause, signal) {
    for (; ; pause = Math.min(Math.max(2 * pause, RETRY_MILLISECONDS), MAX_RETRY_MILLISECONDS)) {
      try {
        await sleep(pause, undefined, { signal, ref: false });
        // Nothing kills a waiter in this process, so it need never wake the agent only to be started again.
        const options = { agent: this.#adapter.agent, timeout: Infinity, signal };
        let claim;
        while (!(claim = await this.#tracker.wait(this.#payload("Stop", {}), options))) {
          await sleep(IDLE_MILLISECONDS, undefined, { signal, ref: false });
        }
        this.#handOver(claim);
        const isSent = !signal.aborted && (await this.#attempt(async () => wake(claim.text)));
        // The turn that it starts ends this loop. A host can also fail to start one, without a word.
        if (isSent) await sleep(TURN_START_MILLISECONDS, undefined, { signal, ref: false });
        await this.#release(claim);
      } catch (error) {
        if (signal.aborted) return;
        this.#report(error);
      }
    }
  }

  /**
   * @param {string} event
   * @param {Record<string, unknown>} fields
   */
  #payload(event, fields) {
    return { session_id: this.id, cwd: this.cwd, host_pid: process.pid, hook_event_name: event, ...fields };
  }

  /**
   * @param {string} event
   * @param {Record<string, unknown>} fields
   * @param {"auto" | "guard"} mode
   */
  #hook(event, fields, mode = "auto") {
    return this.#attempt(() => this.#tracker.claimHook(this.#payload(event, fields), { agent: this.#adapter.agent, mode }));
  }

  /** @param {Claim | null | undefined} claim */
  #handOver(claim) {
    if (!claim) return undefined;
    this.#unconfirmed.add(claim);
    this.#extending ??= setInterval(() => this.#extendUnconfirmed(), EXTEND_MILLISECONDS).unref();
    return claim.text;
  }

  /** A claim that lapsed during a long turn would be told again. */
  #extendUnconfirmed() {
    for (const claim of this.#unconfirmed) void this.#attempt(() => this.#tracker.extend(claim));
    if (this.hasUnconfirmed) return;
    clearInterval(this.#extending);
    this.#extending = undefined;
  }

  /** @param {Claim | null | undefined} claim */
  async #release(claim) {
    if (!claim) return;
    this.#unconfirmed.delete(claim);
    await this.#attempt(() => this.#tracker.release(claim));
  }

  async #releaseUnconfirmed() {
    await Promise.all([...this.#unconfirmed].map((claim) => this.#release(claim)));
  }

  /**
   * @template T
   * @param {() => Promise<T>} operation
   */
  async #attempt(operation) {
    try {
      return await operation();
    } catch (error) {
      this.#report(error);
      return undefined;
    }
  }

  /**
   * A broken ledger fails every call alike, and is told once.
   *
   * @param {unknown} error
   */
  #report(error) {
    const problem = `pr-tracker: ${error instanceof Error ? error.message : String(error)}`;
    if (problem !== this.#lastProblem) this.#adapter.warn(problem);
    this.#lastProblem = problem;
  }
}

/**
 * The text in a message's or a tool result's content.
 *
 * @param {string | readonly { type: string, text?: string }[] | undefined} content
 */
export function textOf(content = []) {
  return typeof content === "string" ? content : content.flatMap((block) => block.text ?? []).join("\n");
}

/**
 * A search path on which the agent's shell finds `pr-tracker`, even if only the host installed this package.
 *
 * @param {string | undefined} path
 */
export function withOurCommands(path) {
  const folders = path ? path.split(delimiter) : [];
  const ours = fileURLToPath(new URL("../dist", import.meta.url));
  return (folders.includes(ours) ? folders : [...folders, ours]).join(delimiter);
}
