import type { Tracker } from "./index.js";

export interface Adapter {
  /** The agent's name in the ledger. */
  agent: string;
  /** Tells the person, never the model. */
  warn: (problem: string) => void;
}

export interface ToolCall {
  /** `Bash` for any POSIX shell. */
  name: string;
  /** For a shell, `{ command }`. */
  input: unknown;
  output: string;
  failed: boolean;
  /** Where the host kept what it cut from the output. */
  fullOutputPath?: string;
  cwd?: string;
  /** Text added to this result would not reach the session's own model. */
  unseen?: boolean;
}

/**
 * One agent session. Its methods never reject, since a fault of ours must not break the agent's turn.
 *
 * Text that one returns is only claimed, for as long as the turn lasts. It counts as delivered once `confirm` has seen
 * it in the host's conversation, and goes back to the queue at the end of the turn otherwise.
 */
export class Session {
  constructor(tracker: Tracker, adapter: Adapter, id: string, cwd: string);
  readonly id: string;
  /** What is already queued stays queued, for `listen` or the first prompt. */
  start(source: "startup" | "resume" | "clear" | "fork"): Promise<void>;
  /** A turn begins. Gives the news to go with its prompt. Only one that a person typed renews the allowance of wakes. */
  prompt(origin: { automated: boolean }): Promise<string | undefined>;
  /** Records what the call did. Gives the news to add to its result. */
  afterTool(call: ToolCall): Promise<string | undefined>;
  /** The model has finished. Gives news that is worth carrying on for, at most once in a turn. */
  continuation(): Promise<string | undefined>;
  /** The turn is over. Gives what stays queued, for the person to read. */
  endTurn(): Promise<string | undefined>;
  /** Until the next `prompt`, calls `wake` with news that is worth a turn. After false or a throw it tries again. */
  listen(wake: (text: string) => boolean | Promise<boolean>): void;
  /** Marks as delivered whatever these texts hold. They come from the conversation as the model will see it. */
  confirm(texts: string[]): Promise<void>;
  /** Lets go of the session without ending it, as when the host reloads its extensions. */
  detach(): Promise<void>;
  /** Ends the session. After `clear`, the next one in this process takes its PRs over. */
  end(reason: "clear" | "other"): Promise<void>;
}
