/** What a task gives. Each buffer is the whole of its memory, so that it can move to another thread. */
export interface Outcome {
  buffers: Uint8Array[];
}

/** Work that gives the same result on any thread. */
export interface Task<Result extends Outcome = Outcome> {
  name: "inflate" | "heads" | "skim" | "deflate";
  /** Its bytes, wherever they are by the time that it is sent. */
  input(): Uint8Array[];
  plan?: unknown;
  /** It is done sooner here than it could be sent. */
  staysHere?: boolean;
  /** Does it on this thread. */
  here(): Result;
}

/** A task as a helper gets it, with its input joined. */
export interface Order extends Pick<Task, "name" | "plan"> {
  bytes: Uint8Array;
  sizes: number[];
}

/** What a helper sends: for each order in turn, its outcome and its memory back; and word that it has started or has long been idle. */
export type Reply = { outcome: Outcome; input: ArrayBuffer } | "ready" | "idle";
