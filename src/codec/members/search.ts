import type { WarcError } from "../../io/errors.ts";
import { ByteReader } from "../../io/sources/byte-reader.ts";
import { find, KiB, MiB, NO_BYTES, startsWith } from "../../platform/bytes.ts";
import type { Framing } from "./framing.ts";
import { gzipFraming } from "./gzip.ts";
import { GZIP_MAGIC } from "./gzip-format.ts";
import { storedBlock } from "./gzip-probes.ts";
import { isNewline, nestedArchiveStart, WARC_MAGIC, ZSTD_MAGIC } from "./magic.ts";
import { startsRecord } from "./record-start.ts";

/** A member that decodes this far without a fault is not one that another's block headers cut up. */
const PROOF_SIZE = MiB;

/** Valid members in a row, of which the first opens a record. */
export interface Chain {
  start: number;
  end: number;
  /** "long": too long to lie inside another member. "end": it ends exactly where the input does. */
  reach: "long" | "end" | "short";
}

/** Follows the members from the reader's position, without moving it. */
async function followChain(reader: ByteReader, framing: Framing): Promise<Chain | undefined> {
  const start = reader.position;
  const wanted = framing.verbatimLimit + PROOF_SIZE;
  if (reader.size < wanted) await reader.fill(wanted);
  let end = start;
  while (end - start <= framing.verbatimLimit) {
    if (end === reader.end) return { start, end, reach: "end" };
    const bytes = reader.view(end, end + PROOF_SIZE);
    const probe = await framing.probe(bytes);
    if (end === start && !startsRecord(probe.start)) return undefined;
    if (probe.state === "cut" && bytes.length === PROOF_SIZE) break;
    if (probe.state !== "whole") return end === start ? undefined : { start, end, reach: "short" };
    end += probe.used;
  }
  return { start, end, reach: "long" };
}

/** Moves the reader to the next chain that starts before `limit`. If there is none, it stops there or at the end. */
export async function nextChain(reader: ByteReader, framing: Framing, limit = Infinity): Promise<Chain | undefined> {
  while (reader.position < limit) {
    const at = find(reader.view(), framing.magic);
    if (at < 0) {
      reader.skip(Math.max(reader.size - framing.magic.length, 0));
      if (await reader.more()) continue;
      reader.skip(reader.size);
      break;
    }
    reader.skip(at);
    const chain = reader.position < limit ? await followChain(reader, framing) : undefined;
    if (chain) return chain;
    reader.skip(1);
  }
  return undefined;
}

/**
 * After a damaged member, moves the reader to the next true one. Compressors store what they cannot shrink, so an
 * archived archive shows its own members unchanged; those must not be taken for records of this file.
 * `carrier` says that the damaged member's payload starts like an archive, and `cut` that the input ended in it.
 */
async function skipToTrueMember(reader: ByteReader, framing: Framing, carrier: boolean, cut: boolean) {
  const searchedFrom = reader.position;
  let nestedEnd = -1;
  for (let chain = await nextChain(reader, framing); chain; chain = await nextChain(reader, framing)) {
    if (chain.reach === "long") return;
    const base = Math.max(reader.earliest, searchedFrom - 1);
    const bytes = reader.view(base);
    const block = framing.compression === "gzip" ? storedBlock(bytes, chain.start - base, chain.end - base) : undefined;
    const stored = block === undefined ? carrier && cut : block >= 0;
    const opensPayload = startsWith(bytes, Uint8Array.of(13, 10, 13, 10), chain.start - base - 4);
    const closesPayload = isNewline(bytes[chain.end - base]);

    if (chain.reach === "end") {
      // Nested members that break off inside one block were cut by a crash, and these were appended after it.
      const appended = block !== undefined && base + block < nestedEnd;
      if (!carrier || !stored || appended) return;
    } else if (!carrier && !stored && !opensPayload && !closesPayload) return;

    carrier = !closesPayload;
    nestedEnd = chain.end;
    reader.seek(chain.end);
  }
}

/** Recovery rereads the end of a damaged member. Allowing each byte this many rereads keeps it linear. */
const REREADS = 16;

/** Takes a reader past each damaged member of a file. */
export class MemberRecovery {
  readonly #reader: ByteReader;
  readonly #framing: Framing;
  #reread = 0;

  constructor(reader: ByteReader, framing: Framing) {
    this.#reader = reader;
    this.#framing = framing;
  }

  /** `seen` is the first content of the member at `offset`, if any came out before the error. */
  async skipDamage(offset: number, error: WarcError, seen: Uint8Array | undefined): Promise<void> {
    const reader = this.#reader;
    const failedAt = reader.position;
    const opening =
      seen ??
      (offset >= reader.earliest ? (await this.#framing.probe(reader.view(offset, offset + MiB))).start : NO_BYTES);
    const affordable = this.#reread < REREADS * (failedAt + MiB);
    reader.seek(Math.min(Math.max(offset + 1, affordable ? 0 : failedAt), reader.end));
    this.#reread += Math.max(failedAt - reader.position, 0);
    await skipToTrueMember(reader, this.#framing, nestedArchiveStart(opening) >= 0, error.code === "truncated");
    reader.throwFailure();
  }
}

/** For a file whose start is destroyed: moves the reader on to the first sign of members or of plain records. */
export async function searchFraming(reader: ByteReader): Promise<Framing | undefined> {
  await reader.fill(4 * KiB);
  if (startsRecord(reader.view())) return undefined;
  for (const origin = reader.position; ; ) {
    const start = reader.position;
    const more = await reader.fill(3 * MiB);
    const bytes = reader.view(start, more ? start + MiB : reader.end);
    const plain = find(bytes, WARC_MAGIC);
    const limit = start + (plain >= 0 ? plain : bytes.length);
    for (const magic of [GZIP_MAGIC, ZSTD_MAGIC]) {
      if (find(bytes, magic) < 0) continue;
      const framing = await (magic === GZIP_MAGIC ? gzipFraming() : (await import("./zstd.ts")).zstdFraming());
      const probing = ByteReader.over(reader.view(), start);
      if (await nextChain(probing, framing, limit)) {
        reader.seek(probing.position);
        return framing;
      }
    }
    if (plain >= 0 && start > origin) reader.skip(plain);
    if (plain >= 0 || !more) return undefined;
    reader.skip(bytes.length - WARC_MAGIC.length);
  }
}
