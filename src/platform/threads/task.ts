/** What a task gives. Each buffer is the whole of its memory, so that it can move to another thread. */
export interface Outcome {
  buffers: Uint8Array[];
}

/** Work that gives the same result on any thread. */
export interface Task<Result extends Outcome = Outcome> {
  name: "inflate" | "skim" | "deflate";
  /** Its bytes, wherever they are by the time that it is sent. */
  input(): Uint8Array[];
  plan?: unknown;
  /** Nothing else is going on, so it is done sooner here than by a helper that must first wake. */
  isLone?: boolean;
  /** Does it on this thread. */
  here(): Result;
}

/** A task as a helper gets it, with its input joined. */
export interface Order extends Pick<Task, "name" | "plan"> {
  bytes: Uint8Array;
  sizes: number[];
}

/** What a helper sends: an outcome for each order in turn, and word that it has started or has long been idle. */
export type Reply = Outcome | "ready" | "idle";
