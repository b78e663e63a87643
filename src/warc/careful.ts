import { LF } from "../platform/bytes.ts";
import { MEMORY_BLOCK } from "../streams/limits.ts";
import type { Store } from "../streams/store.ts";
import { cutShort, wrongLength } from "./faults.ts";
import { Fields } from "./fields.ts";
import { findHeader } from "./find-header.ts";
import { checkNotCutOff, measureGap } from "./gap.ts";
import { lengthByGap, lengthByHttp, lengthByMember, withLength } from "./length.ts";
import type { Parsed, RecordParser } from "./parser.ts";
import { CLEAN_GAP } from "./separator.ts";

/** The next record when it is not wholly at hand, or is large or irregular; undefined at the end of input. */
export async function readCarefully(parser: RecordParser): Promise<Parsed | undefined> {
  const { window } = parser;
  const found = await findHeader(parser);
  if (!found) return undefined;
  // The window's memory is about to move.
  const header = found.layout
    ? { ...found, fields: new Fields(window.view(0, found.size).slice(), found.layout) }
    : found;
  const start = parser.start();
  const end = header.size + header.length;

  let settled = await lengthByMember(window, header, !Number.isNaN(end));
  if (settled === undefined && !Number.isNaN(end)) {
    if (header.length > MEMORY_BLOCK && window.position + end > window.finalPosition)
      throw cutShort(window, "a record's block", start.offset);
    if (header.length > MEMORY_BLOCK) {
      const { readLargeBlock } = await import("./large-block.ts");
      const { block, gap } = await readLargeBlock(window, header, parser.wanted(header.fields), parser.options);
      if (gap) return parser.finish(start, header, header.fields, block, gap);
      return {
        headers: header.fields,
        block: block as Store,
        offset: start.offset,
        length: start.member ? undefined : end,
      };
    }
    if (!(await window.fill(end))) {
      const length = lengthByHttp(window, header);
      if (length === undefined) throw cutShort(window, "a record's block", start.offset);
      return parser.cutOut(withLength(header, length), { ...CLEAN_GAP, size: 1 });
    }
    const gap = await measureGap(window, end, !header.layout);
    checkNotCutOff(window, start.position, end, gap);
    settled = lengthByGap(window, header, gap);
    // Some writers leave the line feed that ends an ARC's description out of its length.
    if (!header.layout && header.fields.has("warc-filename") && gap.size > 1 && window.view(end - 1)[0] !== LF) {
      return parser.cutOut(
        { ...withLength(header, header.length + 1), notes: header.notes },
        { ...gap, size: gap.size - 1 },
      );
    }
    if (settled === header.length) return parser.cutOut(header, gap);
    settled ??= await lengthByMember(window, header, false);
  }
  if (settled === undefined) throw wrongLength(header.length, start.offset);
  return parser.cutOut(withLength(header, settled), CLEAN_GAP);
}
