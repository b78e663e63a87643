import type { Wacz } from "../../archive/wacz/read.ts";
import type { ParseOptions, ReadOptions } from "../../codec/read.ts";
import type { WarcRecord } from "../../codec/record/record.ts";
import type { Source } from "../../io/sources/source.ts";

/** Something to read. */
export interface Input {
  /** What to call it in messages. */
  name: string;
  /** Its size, where that is known. */
  size?: number;
  /** Set for a regular file, which any thread can open. */
  path?: string;
  open(): Promise<Source>;
  /** The WACZ that it is in, if any. */
  container?: Input & { wacz: Wacz };
  /** For a WACZ that cannot be unpacked: the file as it is. */
  brokenWacz?: Input;
}

/** Work on one file, or on a part of one. What it yields must survive `structuredClone`. */
export type Job<Out, Argument> = (
  read: (options?: ParseOptions) => AsyncIterable<WarcRecord>,
  argument: Argument,
  name: string,
  open: Input["open"],
) => AsyncIterable<Out>;

/** What a worker is asked to do. */
export interface Task {
  job: string;
  argument: unknown;
  name: string;
  path: string;
  range?: ReadOptions["range"];
  skim?: boolean;
}

/** What a worker sends back. Until it is `done`, it waits to be asked for more. */
export interface Report {
  values: unknown[];
  done: boolean;
  /** Where the records after the task's range start. */
  next?: number;
  failure?: { message: string; code?: string; offset?: number };
}

/** A worker's entry file, beside `module` and built like it. */
export function workerBeside(module: string, name: string): URL {
  return new URL(name + module.slice(module.lastIndexOf(".")), module);
}
