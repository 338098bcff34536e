// Repeats the ticks of the watch-pr-feedback skill in Pi, which has no scheduler of its own.

/** @import { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent" */

/**
 * @typedef {object} Request
 * @property {"start" | "next" | "stop" | "status"} action
 * @property {boolean} [attended]
 * @property {boolean} [session]
 * @property {number} [interval_minutes]
 * @property {number} [stop_hour]
 * @property {number} [seconds]
 *
 * @typedef {object} Watch
 * @property {string} prompt
 * @property {boolean} attended
 * @property {number | undefined} fixedSeconds
 * @property {number} stopHour
 * @property {number} deadline
 * @property {"armed" | "ticking" | "paused"} state
 * @property {NodeJS.Timeout} [timer]
 */

const FIRST_SECONDS = 60;
const MAX_SECONDS = 3600;
/** For a tick that did not say when the next should come. */
const RETRY_SECONDS = 600;
const BUSY_SECONDS = 5;
const STOP_HOUR = 18;

const PARAMETERS = /** @type {const} */ ({
  type: "object",
  required: ["action"],
  properties: {
    action: { type: "string", enum: ["start", "next", "stop", "status"] },
    attended: { type: "boolean", description: "start: ask the user about each queue" },
    session: { type: "boolean", description: "start: only this session's pull requests" },
    interval_minutes: { type: "integer", minimum: 1, maximum: 1440, description: "start: a fixed interval" },
    stop_hour: { type: "integer", minimum: 0, maximum: 23, description: "start: the local hour to stop at; 18" },
    seconds: { type: "integer", minimum: 1, description: "next: the tick's next_tick.seconds" },
  },
});

/** @param {ExtensionAPI} pi */
export function scheduleFeedbackTicks(pi) {
  /** @type {Watch | undefined} */
  let watch;

  function stop() {
    clearTimeout(watch?.timer);
    watch = undefined;
  }

  /**
   * @param {Watch} current
   * @param {number} seconds
   * @param {ExtensionContext} ctx
   */
  function arm(current, seconds, ctx) {
    clearTimeout(current.timer);
    if (Date.now() + seconds * 1000 >= current.deadline) return expire(current, ctx);
    current.state = "armed";
    current.timer = setTimeout(() => tick(current, ctx), seconds * 1000).unref();
    return `The next tick comes in ${seconds} s. End your turn, and add no text.`;
  }

  /**
   * @param {Watch} current
   * @param {ExtensionContext} ctx
   */
  function expire(current, ctx) {
    stop();
    const notice = `The PR feedback watch has ended: it stops at ${current.stopHour}:00.`;
    ctx.ui.notify(notice, "info");
    return notice;
  }

  /**
   * @param {Watch} current
   * @param {ExtensionContext} ctx
   */
  function tick(current, ctx) {
    // The machine may have slept past the deadline. And what is sent during a turn is lost on Escape.
    if (Date.now() >= current.deadline || !ctx.isIdle()) return void arm(current, BUSY_SECONDS, ctx);
    current.state = "ticking";
    pi.sendMessage({ customType: "pr-tracker-tick", content: current.prompt, display: true }, { triggerTurn: true });
  }

  /**
   * @param {Request} request
   * @param {ExtensionContext} ctx
   */
  function start({ attended = false, session, interval_minutes: minutes, stop_hour: stopHour = STOP_HOUR }, ctx) {
    if (pi.getActiveTools().includes("watch_loop")) throw new Error("Use watch_loop, which this Pi has, instead.");
    if (!ctx.hasUI) throw new Error("Pi exits after this turn, so nothing can repeat. Run one tick, and say so.");
    if (watch) throw new Error(`${status()} Stop it before you start another.`);
    const deadline = new Date().setHours(stopHour, 0, 0, 0);
    if (Date.now() >= deadline) throw new Error(`It is past ${stopHour}:00, so the watch was not started.`);
    const words = [attended ? "attended" : "read-only", session && "session", minutes && `${minutes}m`, `${stopHour}`];
    const prompt =
      `Use the watch-pr-feedback skill with the arguments: tick ${words.filter(Boolean).join(" ")}\n` +
      "Finish with feedback_schedule: next, or stop.";
    watch = { prompt, attended, fixedSeconds: minutes ? minutes * 60 : undefined, stopHour, deadline, state: "armed" };
    return arm(watch, watch.fixedSeconds ?? FIRST_SECONDS, ctx);
  }

  function status() {
    if (!watch) return "No PR feedback watch is running.";
    const cadence = watch.fixedSeconds ? `every ${watch.fixedSeconds / 60} min` : "adaptive";
    const mode = watch.attended ? "attended" : "read-only";
    return `A PR feedback watch is ${watch.state}: ${mode}, ${cadence}, until ${watch.stopHour}:00.`;
  }

  /**
   * @param {Request} request
   * @param {ExtensionContext} ctx
   */
  function answer(request, ctx) {
    if (request.action === "start") return start(request, ctx);
    if (request.action === "stop") stop();
    if (request.action !== "next" || !watch) return status();
    const paced = Math.min(Math.max(request.seconds ?? RETRY_SECONDS, FIRST_SECONDS), MAX_SECONDS);
    return arm(watch, watch.fixedSeconds ?? paced, ctx);
  }

  pi.registerTool({
    name: "feedback_schedule",
    label: "PR feedback watch",
    description: "Starts, paces, stops or reports the ticks of the watch-pr-feedback skill. Use it only as that says.",
    parameters: PARAMETERS,
    execute: async (_id, request, _signal, _onUpdate, ctx) => ({
      content: [{ type: "text", text: answer(request, ctx) }],
      details: undefined,
    }),
  });

  pi.on("agent_settled", (_event, ctx) => {
    if (watch?.state !== "ticking") return;
    // A question that is still open must not be asked again by a timer.
    if (watch.attended) watch.state = "paused";
    else arm(watch, watch.fixedSeconds ?? RETRY_SECONDS, ctx);
  });

  pi.on("session_shutdown", stop);
}
