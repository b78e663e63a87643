import { MemoryStore } from "../../io/bodies/store.ts";
import { KiB, LF, MiB, startsWith, toByteString } from "../../platform/bytes.ts";
import { GZIP_MAGIC } from "../members/gzip-format.ts";
import { compressedMagic, isBlank, isNewline, WARC_MAGIC, ZSTD_MAGIC } from "../members/magic.ts";
import { readMembers } from "../members/read.ts";
import { startsRecord } from "../members/record-start.ts";
import { fillLine, parseArcHeader, startsArcFile } from "./arc.ts";
import { findVersionLine, startsWarc } from "./header.ts";
import { type Gap, SEPARATOR } from "./separator.ts";
import type { PieceWindow } from "./window.ts";

/** Junk between records is passed over, with a warning, only when there is too little to be a lost record. */
const STRAY_LIMIT = KiB;
/** Enough compressed bytes to see how their content starts. */
const PEEK = MiB;

/** How many bytes `ahead` are harmless junk before a record or the end; 0 if they may be more than that. */
export async function strayBytes(window: PieceWindow, ahead: number): Promise<number> {
  const bytes = () => window.view(ahead, ahead + STRAY_LIMIT);
  let ended = false;
  while (!ended && findVersionLine(bytes()) < 0 && bytes().length < STRAY_LIMIT) ended = !(await window.pull());
  const next = findVersionLine(bytes());
  const size = next >= 0 ? next : ended && !window.failure ? bytes().length : 0;
  return /warc[-/]|content-length/i.test(toByteString(bytes().subarray(0, size))) ? 0 : size;
}

/** Whether a compressed archive starts `ahead`, as when one was appended to a plain file. A gzipped body is none. */
export async function startsCompressed(window: PieceWindow, ahead: number): Promise<boolean> {
  if (![GZIP_MAGIC[0], ZSTD_MAGIC[0]].includes(window.view(ahead)[0])) return false;
  await window.fill(ahead + PEEK);
  if (!compressedMagic(window.view(ahead))) return false;
  try {
    for await (const [piece] of readMembers(new MemoryStore(window.view(ahead)).chunks(0, PEEK), { single: true }))
      return startsRecord(piece.bytes);
  } catch {}
  return false;
}

/** Measures the gap that starts `ahead`, waiting for as many bytes as that takes. */
export async function measureGap(window: PieceWindow, ahead: number, isArc: boolean): Promise<Gap> {
  const isSeparated = () => (isArc ? window.view(ahead)[0] === LF : startsWith(window.view(ahead), SEPARATOR));
  let end = ahead;
  const gap = (closed: boolean, stray = 0) => ({ size: end - ahead + stray, stray, separated: isSeparated(), closed });

  for (; end - ahead < MiB; end++) {
    const member = window.memberAt(end - 1);
    const usual = end - ahead >= (isArc ? 1 : SEPARATOR.length);
    if (usual && member?.to === window.position + end) return gap(true);
    if (end >= window.size && !(await window.fill(end + 1))) return gap(true);
    const byte = window.bytes[window.start + end];
    if (!(end === ahead ? isNewline(byte) : isBlank(byte))) break;
  }
  if (end - ahead === MiB) return gap(true);

  await (isArc ? fillLine(window, end) : window.fill(end + WARC_MAGIC.length));
  if (window.view(end)[0] === 119) await fillLine(window, end);
  const next = window.view(end);
  const cutStart = isArc ? !next.includes(10) && end > ahead : next.length < 5 && startsWith(WARC_MAGIC, next);
  if (cutStart || startsWarc(next) || startsArcFile(next) || (isArc && parseArcHeader(window, end))) return gap(true);
  if (isSeparated() && window.compression === "none" && (await startsCompressed(window, end))) return gap(true);
  const stray = isArc ? 0 : await strayBytes(window, end);
  return gap(stray > 0, stray);
}

/** A record counts only once its member's checksum is checked, unless others share that member. It starts at `from`. */
export function checkNotCutOff(window: PieceWindow, from: number, ahead: number, gap: Gap): void {
  const last = window.memberAt(ahead - 1);
  if (!window.failure || last?.to !== Infinity) return;
  const followed = gap.closed && ahead + gap.size < window.size;
  if (!gap.separated || !(followed || last.from < from)) throw window.failure.reason;
}
