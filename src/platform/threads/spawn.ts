import { builtin } from "../builtins.ts";
import script from "../helper-script.generated.js";
import type { Order, Reply } from "./task.ts";

export interface Thread {
  post(order: Order): void;
  /** Only a thread with work keeps the process alive. */
  setBusy(isBusy: boolean): void;
  end(): void;
}

/** Starts a helper thread. It throws, or calls `onFailure`, where there are no workers or a policy forbids them. */
export function spawn(onReply: (reply: Reply) => void, onFailure: () => void): Thread {
  const moved = ({ bytes }: Order) => [bytes.buffer as ArrayBuffer];
  const threads = builtin("worker_threads");
  if (threads) {
    // It needs none of the process's loaders or settings.
    const worker = new threads.Worker(script, { eval: true, execArgv: [], env: {} });
    worker.on("message", onReply).on("error", onFailure).on("exit", onFailure).unref();
    return {
      post: (order) => worker.postMessage(order, moved(order)),
      setBusy: (isBusy) => (isBusy ? worker.ref() : worker.unref()),
      end: () => worker.terminate(),
    };
  }
  const url = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
  const worker = new Worker(url);
  worker.onmessage = ({ data }) => onReply(data);
  worker.onerror = (event) => {
    event.preventDefault();
    onFailure();
  };
  return {
    post: (order) => worker.postMessage(order, moved(order)),
    setBusy() {},
    end() {
      worker.terminate();
      URL.revokeObjectURL(url);
    },
  };
}
