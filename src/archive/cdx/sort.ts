import { inBatches } from "../../io/async/batches.ts";
import { toStream } from "../../io/async/to-stream.ts";
import { Spool, type SpoolOptions } from "../../io/bodies/spool.ts";
import { quote, WarcError } from "../../io/errors.ts";
import { joinLines, lineBatches } from "../../io/sources/lines.ts";
import { openSource, type Source } from "../../io/sources/source.ts";
import { KiB, MiB, utf8 } from "../../platform/bytes.ts";
import { type Stage, stage } from "../../stages/stage.ts";
import { isLegend } from "./entry.ts";

/** Options for sorting lines. */
export interface SortOptions {
  /** The characters to hold before a sorted run goes to the spool. Default: 32 MiB. */
  memory?: number;
  /** Where the runs wait. */
  spool?: SpoolOptions;
}

type Batches = AsyncIterable<string[]>;

const BATCH = 2000;
/** Each run that is being merged holds this much. */
const RUN_READ = 64 * KiB;

async function* mergeTwo(left: Batches, right: Batches): AsyncGenerator<string[]> {
  const [a, b] = [left, right].map((batches) => ({
    batches: batches[Symbol.asyncIterator](),
    lines: [] as string[],
    at: 0,
    done: false,
  }));
  try {
    for (;;) {
      for (const side of [a, b]) {
        while (!side.done && side.at === side.lines.length) {
          const next = await side.batches.next();
          Object.assign(side, { done: next.done, lines: next.value ?? [], at: 0 });
        }
      }
      if (a.done && b.done) return;
      const merged: string[] = [];
      while ((a.at < a.lines.length || a.done) && (b.at < b.lines.length || b.done)) {
        const side = b.done || (!a.done && a.lines[a.at] <= b.lines[b.at]) ? a : b;
        merged.push(side.lines[side.at++]);
      }
      yield merged;
    }
  } finally {
    await Promise.all([a.batches.return?.(), b.batches.return?.()]);
  }
}

function mergeSorted(runs: Batches[]): Batches {
  if (runs.length <= 1) return runs[0] ?? (async function* () {})();
  const half = runs.length >> 1;
  return mergeTwo(mergeSorted(runs.slice(0, half)), mergeSorted(runs.slice(half)));
}

async function* slices(lines: string[]): AsyncGenerator<string[]> {
  for (let at = 0; at < lines.length; at += BATCH) yield lines.slice(at, at + BATCH);
}

/** The core of `sortLines`, on lines without their line feeds. */
export async function* sortBatches(
  batches: Batches,
  { memory = 32 * MiB, spool: spoolOptions }: SortOptions = {},
): AsyncGenerator<string[]> {
  const spool = new Spool(spoolOptions, Math.min(memory, MiB));
  const runs: Batches[] = [];
  let lines: string[] = [];
  let size = 0;
  async function* readRun(start: number, end: number) {
    for (let at = start; at < end; at += RUN_READ) yield* spool.chunks(at, Math.min(at + RUN_READ, end));
  }
  try {
    for await (const batch of batches) {
      for (const line of batch) {
        lines.push(line);
        size += line.length;
      }
      if (size < memory) continue;
      const start = spool.size;
      for await (const sorted of slices(lines.sort())) await spool.append(utf8(joinLines(sorted)));
      runs.push(lineBatches(readRun(start, spool.size)));
      lines = [];
      size = 0;
    }
    yield* mergeSorted([...runs, slices(lines.sort())]);
  } finally {
    spool.release();
  }
}

/**
 * A stage that sorts index lines, one line to an item. Past a memory bound, it spills to disk.
 *
 * ```ts
 * const sorted = readWarc(file).pipeThrough(recordsToCdxj()).pipeThrough(sortLines());
 * ```
 */
export function sortLines(options: SortOptions = {}): Stage<string, string> {
  return stage(async function* (lines) {
    async function* bare() {
      for await (const line of lines) yield line.replace(/\r?\n$/, "");
    }
    for await (const batch of sortBatches(inBatches(bare(), 100), options)) for (const line of batch) yield `${line}\n`;
  });
}

/** Passes lines on, and fails at the first that is out of order. */
export async function* checkSorted(batches: Batches): AsyncGenerator<string[]> {
  let previous = "";
  for await (const batch of batches) {
    const lines = batch.filter(Boolean);
    for (const line of lines) {
      if (line < previous)
        throw new WarcError("bad-index", `the index is not sorted: ${quote(line)} follows ${quote(previous)}`);
      previous = line;
    }
    yield lines;
  }
}

/**
 * Merges sorted indexes into the lines of one. An input that is not sorted is an error.
 *
 * ```ts
 * await mergeIndexes([monday, tuesday]).pipeThrough(new TextEncoderStream()).pipeTo(createFile("week.cdxj"));
 * ```
 */
export function mergeIndexes(sources: Source[]): ReadableStream<string> {
  async function* merged() {
    let legend: string | undefined;
    for await (const batch of mergeSorted(
      sources.map((source) => checkSorted(lineBatches(openSource(source).chunks))),
    )) {
      for (const line of batch) {
        if (line === legend) continue;
        if (isLegend(line) && legend) throw new WarcError("bad-index", "the indexes have different columns");
        if (isLegend(line)) legend = line;
        yield `${line}\n`;
      }
    }
  }
  return toStream(merged());
}
