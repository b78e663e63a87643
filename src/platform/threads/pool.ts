// Helper threads for all the readers and writers of a process. The calling thread takes the tasks that they have no room
// for, so it never idles, and all is done also if no helper ever starts.

import { builtin } from "../builtins.ts";
import { spareCores } from "./cores.ts";
import { spawn, type Thread } from "./spawn.ts";
import type { Outcome, Reply, Task } from "./task.ts";

interface Pending {
  task: Task;
  resolve(outcome: Outcome): void;
  reject(reason: unknown): void;
}

interface Helper {
  thread: Thread;
  isReady: boolean;
  /** In the order they were sent. */
  sent: Pending[];
}

/** Tasks that a helper has at a time, so that it has work while the calling thread is busy. */
const DEPTH = 6;
/** Tasks beyond those, for the calling thread to take. More would hold more memory and save no time. */
const RESERVE = 2;
/** One thread cannot use the output of more. */
const MOST_HELPERS = 6;

const helpers: Helper[] = [];
const waiting: Pending[] = [];
/** Memory that has carried input to a helper, and has come back. New memory is slow to touch. */
const spareMemory: ArrayBuffer[] = [];
let hasFailed = false;
let nextTurn: Promise<void> | undefined;

const helperLimit = () => (hasFailed ? 0 : Math.min(spareCores(), MOST_HELPERS));

/** How many tasks to have in flight. */
export function width(): number {
  return helperLimit() ? (DEPTH + RESERVE) * Math.max(helpers.length, 1) : 1;
}

const setImmediate = builtin("timers")?.setImmediate;
let channel: MessageChannel | undefined;

/** Resolves after the event loop has turned, which is when replies arrive. A browser's timers would take 4 ms. */
export function turn(): Promise<void> {
  nextTurn ??= new Promise((resolve) => {
    function arrive() {
      nextTurn = undefined;
      resolve();
      work();
    }
    if (setImmediate) setImmediate(arrive);
    else {
      channel ??= new MessageChannel();
      channel.port1.onmessage = arrive;
      channel.port2.postMessage(0);
    }
  });
  return nextTurn;
}

function joined(parts: Uint8Array[]): Uint8Array {
  const size = parts.reduce((sum, { length }) => sum + length, 0);
  const spare = spareMemory.pop();
  const bytes = new Uint8Array(
    spare && spare.byteLength >= size ? spare : new ArrayBuffer(Math.ceil(size * 1.5)),
    0,
    size,
  );
  let at = 0;
  for (const part of parts) {
    bytes.set(part, at);
    at += part.length;
  }
  return bytes;
}

function handOut(): void {
  for (const { thread, isReady, sent } of helpers.slice(0, helperLimit())) {
    while (isReady && sent.length < DEPTH && waiting.length) {
      const next = waiting.shift() as Pending;
      const { name, plan } = next.task;
      const input = next.task.input();
      if (sent.push(next) === 1) thread.setBusy(true);
      thread.post({ name, plan, bytes: joined(input), sizes: input.map(({ length }) => length) });
    }
  }
}

function work(): void {
  handOut();
  const next = waiting.shift();
  if (!next) return;
  if (waiting.length) {
    turn();
  }
  if (helpers.length < helperLimit() && helpers.every(({ isReady }) => isReady)) addHelper();
  try {
    next.resolve(next.task.here());
  } catch (reason) {
    next.reject(reason);
  }
}

function addHelper(): void {
  function remove(isFailure: boolean) {
    if (!helpers.includes(helper)) return;
    helpers.splice(helpers.indexOf(helper), 1);
    hasFailed ||= isFailure;
    helper.thread.end();
    spareMemory.length = 0;
    waiting.unshift(...helper.sent.splice(0));
    if (waiting.length) turn();
  }
  function onReply(reply: Reply) {
    if (reply === "ready") helper.isReady = true;
    else if (reply !== "idle") {
      helper.sent.shift()?.resolve(reply.outcome);
      spareMemory.push(reply.input);
    } else if (!helper.sent.length) return remove(false);
    handOut();
    if (!helper.sent.length) helper.thread.setBusy(false);
  }
  const helper = { isReady: false, sent: [] as Pending[] } as Helper;
  try {
    helper.thread = spawn(onReply, () => remove(true));
    helpers.push(helper);
  } catch {
    hasFailed = true;
  }
}

export function run<Result extends Outcome>(task: Task<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    waiting.push({ task, resolve: resolve as Pending["resolve"], reject });
    handOut();
    if (waiting.length) turn();
  });
}
