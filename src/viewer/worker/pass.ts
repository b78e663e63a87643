// One pass through an input, as listing, checking and searching each make.

import type { Damage, RandomAccess, ReadOptions, Records } from "../../index.ts";
import { readWarc } from "../../index.ts";
import { Pace } from "../pace.ts";
import { messageOf } from "./job.ts";
import type { ArchiveAddress, Input } from "./sources.ts";
import { archivesIn } from "./sources.ts";

/** Bytes that gave no record. A file that could not be read any further has no range. */
export interface Loss {
  archive: Pick<ArchiveAddress, "key" | "name">;
  reason: string;
  /** The bytes are not those of any archive. */
  isForeign?: boolean;
  range?: { offset: number; length: number };
}

export interface PassUpdate {
  losses: Loss[];
  bytesRead: number;
}

export interface Reporting {
  now(): void;
  /** A browser may hold back the timer for as long as there is work, so long work calls this. */
  ifDue(): void;
}

const REPORT_EVERY = 80;

let pause: Promise<unknown> | undefined;
let resume = () => {};

/** Makes passes wait for that many milliseconds, in place of any earlier wait. */
export function pausePasses(time: number): void {
  resume();
  pause = new Promise<void>((resolve) => {
    resume = resolve;
    setTimeout(resolve, time);
  });
}

function watched(source: RandomAccess, onRead: (end: number) => void): RandomAccess {
  const pace = new Pace();
  return {
    size: () => source.size(),
    async *chunks(start, end) {
      let at = start;
      for await (const chunk of source.chunks(start, end)) {
        at += chunk.length;
        onRead(at);
        // A file can come so fast that no message would get through.
        if (pace.isDue) await pace.rest();
        await pause;
        yield chunk;
      }
    },
  };
}

/** Gives `work` the records of each of the input's archives. `report` is called now and then, and after each. */
export async function pass(
  input: Input,
  options: ReadOptions,
  work: (records: Records, archive: ArchiveAddress, reporting: Reporting) => Promise<void>,
  report: (update: PassUpdate) => void,
): Promise<void> {
  const losses: Loss[] = [];
  let bytesRead = 0;
  let due = performance.now() + REPORT_EVERY;
  const reporting: Reporting = {
    now() {
      due = performance.now() + REPORT_EVERY;
      report({ losses: losses.splice(0), bytesRead });
    },
    ifDue: () => performance.now() >= due && reporting.now(),
  };
  const timer = setInterval(reporting.ifDue, REPORT_EVERY);
  try {
    for (const { archive, source } of await archivesIn(input)) {
      const [before, { key, name }] = [bytesRead, archive];
      const counted = watched(source, (end) => {
        bytesRead = Math.max(bytesRead, before + end);
        reporting.ifDue();
      });
      const onDamage = ({ offset, length, error }: Damage) =>
        losses.push({
          archive: { key, name },
          reason: error.reason,
          isForeign: error.code === "not-archive",
          range: { offset, length },
        });
      await work(readWarc(counted, { ...options, recover: true, onDamage }), archive, reporting).catch((error) => {
        options.signal?.throwIfAborted();
        losses.push({ archive: { key, name }, reason: messageOf(error), isForeign: error?.code === "not-archive" });
      });
      reporting.now();
    }
  } finally {
    clearInterval(timer);
  }
}
