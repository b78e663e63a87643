import type { SpoolOptions } from "../../io/bodies/spool.ts";
import { MemoryStore, type Store } from "../../io/bodies/store.ts";
import type { Warning } from "../../io/errors.ts";
import { WarcError } from "../../io/errors.ts";
import { MEMORY_BLOCK } from "../../io/limits.ts";
import type { RandomAccess } from "../../io/sources/source.ts";
import { concatPrivately, startsWith } from "../../platform/bytes.ts";
import { lazy } from "../../platform/lazy.ts";
import { WARC_MAGIC } from "../members/magic.ts";
import { Fields } from "./fields.ts";
import { type Header, parseWarcHeader, swallowsRecords } from "./header.ts";
import { CLEAN_GAP, endsCleanly, type Gap, SEPARATOR, strayWarning } from "./separator.ts";

import { RecordHeader, type Stored } from "./stored.ts";
import type { Member, PieceWindow } from "./window.ts";

const loadSlowPath = lazy(() => import("./slow-path.ts"));

export interface ParserOptions {
  filter?: (header: RecordHeader) => unknown;
  recover?: boolean;
  spool?: SpoolOptions;
  /** Where large blocks can be read again. */
  source?: RandomAccess;
  /** A record must start at the first byte, and a large one is returned without being read. */
  single?: boolean;
  /** Under `single`: the record takes up so much of its source that it cannot be one that fits in memory. */
  isLarge?: boolean;
  /** No record will be kept for long, so each may share memory with its neighbours. */
  borrow?: boolean;
}

/** A record, or null for one that the filter refused. */
export type Parsed = Stored | null;

/** Where the record being read starts. */
interface Start {
  offset: number;
  position: number;
  member: Member | undefined;
}

/** Cuts records out of a window. After an error, the window still starts at the record at fault where it can. */
export class RecordParser {
  /** Undefined until the first record shows the format. */
  isArc?: boolean;
  readonly window: PieceWindow;
  readonly options: ParserOptions;
  /** Bytes before the next record that belong to none. */
  stray = 0;

  constructor(window: PieceWindow, options: ParserOptions) {
    this.window = window;
    this.options = options;
  }

  /** The fast path: the next record, if it is well formed and all of it is in the window. */
  nextBuffered(): Parsed | undefined {
    const window = this.window;
    const skimmed = this.stray || this.isArc ? undefined : window.takeSkimmed();
    if (skimmed) {
      this.isArc = false;
      return this.wanted(skimmed.stored.headers) ? skimmed.stored : null;
    }
    if ((!window.size && !window.take()) || !startsWith(window.bytes, WARC_MAGIC, window.start)) return undefined;
    const header = parseWarcHeader(window);
    if (!header || !(header.length <= MEMORY_BLOCK) || !this.endsRegularly(header)) return undefined;
    this.isArc = false;
    return this.cutOut(header, CLEAN_GAP);
  }

  /** Whether the standard separator follows the block, and then the member's end or the next record. */
  endsRegularly(header: Header): boolean {
    const { window } = this;
    const end = header.size + header.length;
    if (!endsCleanly(window, end)) return false;
    // After a crash, a length can end on another record's separator by chance. Recovery takes the time to check.
    return !(this.options.recover && window.compression === "none" && swallowsRecords(window, header, end));
  }

  /** Reads the next record, using the slow path for large, split or malformed ones. Undefined at the end of input. */
  async next(): Promise<Parsed | undefined> {
    const { window } = this;
    let parsed = !window.size && (await window.ready()) ? this.nextBuffered() : undefined;
    if (parsed !== undefined) return parsed;
    if (!window.size && !(await window.fill(1)) && !window.failure && !this.stray) return undefined;
    parsed = this.nextBuffered();
    return parsed !== undefined ? parsed : (await loadSlowPath()).readIrregular(this);
  }

  start(): Start {
    const window = this.window;
    return { offset: window.offset, position: window.position, member: window.memberAt(0) };
  }

  wanted(headers: Fields): boolean {
    const answer = !this.options.filter || this.options.filter(new RecordHeader(headers));
    if (answer instanceof Promise) throw new WarcError("invalid-argument", "filter cannot be async");
    return Boolean(answer);
  }

  cutOut(header: Header, gap: Gap): Parsed {
    const window = this.window;
    const start = this.start();
    const { layout, size, length } = header;
    // The filter may keep what it is shown, so it gets memory of its own.
    const shown =
      this.options.filter && layout ? new Fields(concatPrivately([window.view(0, size)]), layout) : header.fields;
    let headers = shown;
    let block: Store | undefined;
    if (this.wanted(shown)) {
      const shared = window.view(0, size + length);
      // A member that was inflated into memory of its own has no neighbour to keep alive.
      const isAlone = start.member !== undefined && shared.buffer.byteLength === shared.length + gap.size;
      const bytes = (this.options.borrow || isAlone) && !window.isJoined ? shared : concatPrivately([shared]);
      if (layout) headers = new Fields(bytes, layout);
      block = new MemoryStore(bytes.subarray(size));
    }
    window.consume(size + length);
    return this.finish(start, header, headers, block, gap);
  }

  /** Takes the gap, which starts the window, and works out the record's place and what to say about it. */
  finish(start: Start, header: Header, headers: Fields, block: Store | undefined, gap: Gap): Parsed {
    const window = this.window;
    let offset: number | undefined = start.offset;
    let length: number | undefined = window.position - start.position;
    let stray = this.stray + gap.stray;
    let notes = header.notes;
    const last = window.memberAt(gap.size - 1);
    window.consume(gap.size);
    this.stray = 0;
    if (!block) return null;

    if (last) {
      if (start.member?.from === start.position) stray += start.member.stray;
      length = last.end - offset;
      if (start.member?.from !== start.position || last.to !== window.position) {
        offset = length = undefined;
        notes = noted(notes, "shared-member", "the record shares a compressed member, so it has no offset");
      }
    }
    if (stray) notes = [...(notes ?? []), strayWarning(stray, "next to the record")];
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
    return { headers, block, offset, length, notes, isArc: this.isArc };
  }
}

function noted(notes: Warning[] | undefined, code: Warning["code"], message: string): Warning[] {
  return [...(notes ?? []), { code, message }];
}
