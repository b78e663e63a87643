import { WarcError } from "../../io/errors.ts";
import { limits } from "../../io/limits.ts";
import { LF, startsWith } from "../../platform/bytes.ts";
import { isBlank, WARC_MAGIC } from "../members/magic.ts";
import { readMembers } from "../members/read.ts";
import { fillLine, parseArcHeader, startsArcFile } from "./arc.ts";
import { cutShort, describe } from "./errors.ts";
import { startsCompressed, strayBytes } from "./gap.ts";
import { type Header, parseWarcHeader, startsWarc } from "./header.ts";
import type { RecordParser } from "./parser.ts";
import type { PieceWindow } from "./window.ts";

/** Reads the WARC header that starts the window, waiting for its bytes. */
async function readWarcHeader(window: PieceWindow): Promise<Header> {
  for (;;) {
    const header = parseWarcHeader(window);
    if (header) return header;
    // Scanning again only when an empty line may have come keeps this linear for tiny chunks.
    for (let searched = window.size; window.size < limits.headerSize; searched = window.size) {
      if (!(await window.pull())) throw cutShort(window, "a WARC header", window.offset);
      if (hasEmptyLine(window.view(Math.max(searched - 2, 0)))) break;
    }
  }
}

function hasEmptyLine(bytes: Uint8Array): boolean {
  return bytes.some((byte, at) => byte === LF && (bytes[at + 1] === LF || bytes[at + 2] === LF));
}

/** Waits for the next header, passing over stray bytes. Undefined at the end of input. */
export async function findHeader(parser: RecordParser): Promise<Header | undefined> {
  const { window } = parser;
  const { single } = parser.options;
  for (;;) {
    if (!window.size && !(await window.fill(1))) {
      if (window.failure) throw window.failure.reason;
      if (parser.isArc !== undefined || !parser.stray || window.offset > parser.stray) return undefined;
      parser.stray = 0;
      throw new WarcError("not-archive", "this is not a WARC or ARC file: it is all zeros or blanks", { offset: 0 });
    }
    const blank = single ? 0 : window.view().findIndex((byte) => !isBlank(byte));
    if (
      blank === 0 &&
      window.compression === "none" &&
      parser.isArc !== undefined &&
      (await startsCompressed(window, 0))
    ) {
      const { offset } = window;
      window.restart((rest) => readMembers(rest, { offset, recover: parser.options.recover }));
      window.finalPosition = Number.POSITIVE_INFINITY;
      continue;
    }
    if (blank === 0) {
      if (!startsWarc(window.view())) await fillLine(window);
      const bytes = window.view();
      const isWarc = startsWarc(bytes) || startsWith(WARC_MAGIC, bytes);
      const mayBeArc = parser.isArc !== false || startsArcFile(bytes);
      const header = isWarc ? await readWarcHeader(window) : mayBeArc ? parseArcHeader(window) : undefined;
      if (header) {
        parser.isArc = !header.layout;
        return header;
      }
    }
    const skipped = blank > 0 ? blank : blank < 0 ? window.size : single ? 0 : await strayBytes(window, 0);
    if (!skipped || (blank === 0 && skipped === window.size && parser.isArc !== false)) throw notARecord(parser);
    window.consume(skipped);
    parser.stray += skipped;
  }
}

function notARecord(parser: RecordParser): unknown {
  const { window } = parser;
  const at = { offset: window.offset };
  const bytes = window.view();
  const mayBeCutLine = (parser.isArc || startsArcFile(bytes)) && !bytes.includes(10);
  if (mayBeCutLine || (window.failure && window.memberAt(0)?.to === Infinity)) {
    return cutShort(window, "an ARC header", at.offset);
  }
  if (parser.isArc !== undefined) return new WarcError("stray-bytes", `no record starts here: ${describe(bytes)}`, at);
  return new WarcError("not-archive", `this is not a WARC or ARC file: ${describe(bytes)}`, at);
}
