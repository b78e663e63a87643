import { builtin } from "../builtins.ts";
import type { Order, Outcome, Reply } from "./task.ts";

/** After this many milliseconds without work, a helper offers to end, which frees its memory. */
const IDLE_TIME = 3000;

/** Runs in a helper thread, and does what it is sent. */
export function serve(work: (order: Order) => Outcome): void {
  const port = (builtin("worker_threads")?.parentPort ?? globalThis) as unknown as MessagePort;
  const send = (reply: Reply, moved: Transferable[] = []) => port.postMessage(reply, moved);
  let hasWorked = false;
  port.addEventListener("message", ({ data }) => {
    const outcome = work(data);
    const input = data.bytes.buffer;
    send({ outcome, input }, [input, ...outcome.buffers.map(({ buffer }) => buffer)]);
    hasWorked = true;
  });
  setInterval(() => {
    if (!hasWorked) send("idle");
    hasWorked = false;
  }, IDLE_TIME);
  send("ready");
}
