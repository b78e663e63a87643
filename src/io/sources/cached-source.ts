import { KiB } from "../../platform/bytes.ts";
import type { RandomAccess } from "./source.ts";
import { readRange } from "./source.ts";

const PAGE = 2 * KiB;
const PAGES_KEPT = 8192;

/** A source whose small reads are remembered, for searches that come back to the same places over a network. */
export function cachedSource(source: RandomAccess): RandomAccess {
  const pages = new Map<number, Uint8Array>();
  async function* chunksOfPages(start: number, end: number): AsyncGenerator<Uint8Array> {
    for (let at = start - (start % PAGE); at < end; at += PAGE) {
      const page = pages.get(at) ?? (await readRange(source, at, at + PAGE));
      if (pages.size < PAGES_KEPT) pages.set(at, page);
      yield page.subarray(Math.max(start - at, 0), end - at);
      if (page.length < PAGE) return;
    }
  }
  return {
    size: () => source.size(),
    chunks: (start, end) => (end === undefined ? source.chunks(start) : chunksOfPages(start, end)),
  };
}
