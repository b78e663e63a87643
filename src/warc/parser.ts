import { isBlank, WARC_MAGIC } from "../members/magic.ts";
import { MiB, startsWith } from "../platform/bytes.ts";
import { quote, WarcError, type Warning } from "../streams/errors.ts";
import { limits, MEMORY_BLOCK } from "../streams/limits.ts";
import type { RandomAccess } from "../streams/source.ts";
import { Spool, type SpoolOptions } from "../streams/spool.ts";
import { MemoryStore, type Store } from "../streams/store.ts";
import { FieldList } from "./field-list.ts";
import { Fields } from "./fields.ts";
import { endsCleanly, type Gap, measureGap, SEPARATOR, strayBytes } from "./gap.ts";
import {
  cutShort,
  describe,
  fillLine,
  type Header,
  parseArcHeader,
  parseWarcHeader,
  readWarcHeader,
  startsArcFile,
  startsWarc,
} from "./header.ts";
import { drain, sourceStore, wrongLength } from "./large-block.ts";
import { lengthByMember, lengthHolds, swallowsRecords } from "./length.ts";
import { RecordHeader, type Stored } from "./stored.ts";
import type { Member, PieceWindow } from "./window.ts";

export interface ParserOptions {
  filter?: (header: RecordHeader) => unknown;
  recover?: boolean;
  spool?: SpoolOptions;
  /** Where large blocks can be read again. */
  source?: RandomAccess;
  /** A record must start at the first byte, and a large one is returned without being read. */
  single?: boolean;
}

/** A record, or null for one that the filter refused. */
type Parsed = Stored | null;

/** Where the record being read starts. */
interface Start {
  offset: number;
  position: number;
  member: Member | undefined;
}

const CLEAN_GAP: Gap = { size: SEPARATOR.length, stray: 0, separated: true, closed: true };

/** Cuts records out of a window. After an error, the window still starts at the record at fault where it can. */
export class RecordParser {
  /** Undefined until the first record shows the format. */
  isArc?: boolean;
  /** The gap after the last record. */
  lastGap = CLEAN_GAP;
  readonly #window: PieceWindow;
  readonly #options: ParserOptions;
  /** Bytes before the next record that belong to none. */
  #stray = 0;
  /** Bytes put back to be searched for records. */
  #reread = 0;

  constructor(window: PieceWindow, options: ParserOptions) {
    this.#window = window;
    this.#options = options;
  }

  /** The next record, if it is regular and wholly at hand. */
  nextAtHand(): Parsed | undefined {
    const window = this.#window;
    if ((!window.size && !window.take()) || !startsWith(window.bytes, WARC_MAGIC, window.start)) return undefined;
    const header = parseWarcHeader(window);
    if (!header || !(header.length <= MEMORY_BLOCK) || !endsCleanly(window, header.size + header.length))
      return undefined;
    // After a crash, a length can end on another record's separator by chance. Repairs take the time to look.
    const doubtful = this.#options.recover && window.compression === "none";
    if (doubtful && swallowsRecords(window, header, header.size + header.length)) return undefined;
    this.isArc = false;
    return this.#cutOut(header, CLEAN_GAP);
  }

  /** The next record, whatever it takes; undefined at the end. */
  async next(): Promise<Parsed | undefined> {
    const window = this.#window;
    const found = await this.#findHeader();
    if (!found) return undefined;
    // The window's memory is about to move.
    const header = found.layout
      ? { ...found, fields: new Fields(window.view(0, found.size).slice(), found.layout) }
      : found;
    const start = this.#start();
    const end = header.size + header.length;

    let settled = await lengthByMember(window, header, !Number.isNaN(end));
    if (settled === undefined && !Number.isNaN(end)) {
      if (window.position + end > window.finalPosition) throw cutShort(window, "a record's block", start.offset);
      if (header.length > MEMORY_BLOCK) return this.#readLarge(header, start);
      if (!(await window.fill(end))) throw cutShort(window, "a record's block", start.offset);
      const gap = await measureGap(window, end, !header.layout);
      this.#checkNotCutOff(start, end, gap);
      if (lengthHolds(window, header, gap)) return this.#cutOut(header, gap);
      settled = await lengthByMember(window, header, false);
    }
    if (settled === undefined) throw wrongLength(header.length, start.offset);
    return this.#cutOut(withLength(header, settled), CLEAN_GAP);
  }

  async #findHeader(): Promise<Header | undefined> {
    const window = this.#window;
    const { single } = this.#options;
    for (;;) {
      if (!window.size && !(await window.fill(1))) {
        if (window.blockage) throw window.blockage.reason;
        if (this.isArc !== undefined || !this.#stray) return undefined;
        this.#stray = 0;
        throw new WarcError("not-archive", "this is not a WARC or ARC file: it is all zeros or blanks", { offset: 0 });
      }
      const blank = single ? 0 : window.view().findIndex((byte) => !isBlank(byte));
      if (blank === 0) {
        if (!startsWarc(window.view())) await fillLine(window);
        const bytes = window.view();
        const isWarc = startsWarc(bytes) || startsWith(WARC_MAGIC, bytes);
        const mayBeArc = this.isArc !== false || startsArcFile(bytes);
        const header = isWarc ? await readWarcHeader(window) : mayBeArc ? parseArcHeader(window) : undefined;
        if (header) {
          this.isArc = !header.layout;
          return header;
        }
      }
      const skipped = blank > 0 ? blank : blank < 0 ? window.size : single ? 0 : await strayBytes(window, 0);
      if (!skipped || (blank === 0 && skipped === window.size && this.isArc !== false)) throw this.#notARecord();
      window.consume(skipped);
      this.#stray += skipped;
    }
  }

  #notARecord(): unknown {
    const window = this.#window;
    const at = { offset: window.offset };
    const bytes = window.view();
    const mayBeCutLine = (this.isArc || startsArcFile(bytes)) && !bytes.includes(10);
    if (mayBeCutLine || (window.blockage && window.memberAt(0)?.to === Infinity)) {
      return cutShort(window, "an ARC header", at.offset);
    }
    if (this.isArc !== undefined) return new WarcError("stray-bytes", `no record starts here: ${describe(bytes)}`, at);
    return new WarcError("not-archive", `this is not a WARC or ARC file: ${describe(bytes)}`, at);
  }

  #start(): Start {
    const window = this.#window;
    return { offset: window.offset, position: window.position, member: window.memberAt(0) };
  }

  /** A record counts only once its member's checksum is checked, unless it follows others in that member. */
  #checkNotCutOff(start: Start, end: number, gap: Gap): void {
    const window = this.#window;
    const last = window.memberAt(end - 1);
    if (!window.blockage || last?.to !== Infinity) return;
    const followed = gap.closed && end + gap.size < window.size;
    if (!gap.separated || !(followed || last.from < start.position)) throw window.blockage.reason;
  }

  #wanted(headers: Fields): boolean {
    return !this.#options.filter || Boolean(this.#options.filter(new RecordHeader(headers)));
  }

  #cutOut(header: Header, gap: Gap): Parsed {
    const window = this.#window;
    const start = this.#start();
    const { layout, size, length } = header;
    // The filter may keep what it is shown, so it gets memory of its own.
    const shown = this.#options.filter && layout ? new Fields(window.view(0, size).slice(), layout) : header.fields;
    let headers = shown;
    let block: Store | undefined;
    if (this.#wanted(shown)) {
      const bytes = window.view(0, size + length).slice();
      if (layout) headers = new Fields(bytes, layout);
      block = new MemoryStore(bytes.subarray(size));
    }
    window.consume(size + length);
    return this.#finish(start, header, headers, block, gap);
  }

  async #readLarge(header: Header, start: Start): Promise<Parsed> {
    const window = this.#window;
    const { source, spool, single, recover } = this.#options;
    const { fields, size, length } = header;
    const { offset, member } = start;
    const isPlain = !member;
    const wanted = this.#wanted(fields);
    const canGoBack = recover && isPlain && this.#reread < 4 * window.position + 64 * MiB;
    if (!(await window.fill(size + limits.headerSize))) throw cutShort(window, "a record's block", offset);
    const opening = window.view(0, size + limits.headerSize).slice();

    const canSeek = source && !source.sequentialOnly && (isPlain || member.from === start.position);
    const origin = canSeek && { source, offset, headerSize: size, isPlain, isArc: !header.layout };
    const copy = !origin && (wanted || canGoBack) ? new Spool(spool, limits.headerSize) : undefined;
    const block = origin ? sourceStore(origin, length, opening.subarray(size)) : copy;
    if (single && origin)
      return { headers: fields, block: block as Store, offset, length: isPlain ? size + length : undefined };

    window.consume(size);
    try {
      for await (const chunk of drain(window, length, offset)) await copy?.append(chunk);
      const gap = await measureGap(window, 0, !header.layout);
      this.#checkNotCutOff(start, 0, gap);
      if (!gap.separated && (!gap.closed || gap.stray)) throw wrongLength(length, offset);
      if (!wanted) block?.release();
      return this.#finish(start, header, fields, wanted ? block : undefined, gap);
    } catch (error) {
      // The length may be the only thing wrong, with true records among the bytes just passed.
      const passed = window.position - start.position;
      if (canGoBack && !window.blockage && (error as WarcError).code !== "spool") {
        this.#reread += passed;
        window.unread(
          copy ? replay(opening.subarray(0, size), copy) : (source as RandomAccess).chunks(offset, offset + passed),
          passed,
        );
      } else block?.release();
      throw error;
    }
  }

  /** Takes the gap, which starts the window, and works out the record's place and what to say about it. */
  #finish(start: Start, header: Header, headers: Fields, block: Store | undefined, gap: Gap): Parsed {
    const window = this.#window;
    let offset: number | undefined = start.offset;
    let length: number | undefined = window.position - start.position;
    let stray = this.#stray + gap.stray;
    let notes = header.notes;
    const last = window.memberAt(gap.size - 1);
    window.consume(gap.size);
    this.#stray = 0;
    this.lastGap = gap;
    if (!block) return null;

    if (last) {
      stray += last.stray;
      length = last.end - offset;
      if (start.member?.from !== start.position || last.to !== window.position) {
        offset = length = undefined;
        notes = noted(notes, "shared-member", "the record shares a compressed member, so it has no offset");
      }
    }
    if (stray) notes = noted(notes, "stray-bytes", `${stray} bytes next to the record belong to no record`);
    // Writers disagree on whether the length of an ARC file's first record counts its closing line feeds.
    const usual = !this.isArc
      ? gap.separated && gap.size - gap.stray === SEPARATOR.length
      : gap.size === 1 || headers.has("warc-filename");
    if (!usual)
      notes = noted(
        notes,
        "separator",
        `the block is followed by ${gap.size - gap.stray} blank bytes, not by the usual separator`,
      );
    return { headers, block, offset, length, notes };
  }
}

function noted(notes: Warning[] | undefined, code: Warning["code"], message: string): Warning[] {
  return [...(notes ?? []), { code, message }];
}

/** The header with its length put right, so that a copy of the record is sound. */
function withLength(header: Header, length: number): Header {
  const fields = new FieldList(header.fields);
  const message = `Content-Length was ${quote(fields.get("content-length") ?? "missing")}; the end of the member shows it to be ${length}`;
  fields.set("Content-Length", length);
  return {
    fields: Fields.parse(fields.toBytes(header.fields.startLine)),
    size: header.size,
    length,
    notes: [{ code: "length-corrected", message }],
  };
}

async function* replay(header: Uint8Array, copy: Spool): AsyncGenerator<Uint8Array> {
  try {
    yield header;
    yield* copy.chunks(0, copy.size);
  } finally {
    copy.release();
  }
}
