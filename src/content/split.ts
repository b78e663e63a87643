import type { Capture } from "../captures/capture.ts";
import { capturesIn } from "../captures/stages.ts";
import { hostIn } from "../captures/urls/sent-url.ts";
import type { RecordPiece } from "../codec/encode.ts";
import { encodeRecords, toPieces } from "../codec/encode.ts";
import { ENDINGS } from "../codec/members/piece.ts";
import type { CompressOptions } from "../codec/members/write.ts";
import { checkCompressOptions, compressPieces } from "../codec/members/write.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { createWarcinfo } from "../codec/record/warcinfo.ts";
import { collectAll } from "../io/async/iterate.ts";
import { Spool } from "../io/bodies/spool.ts";
import { WarcError } from "../io/errors.ts";
import { concat, NO_BYTES } from "../platform/bytes.ts";
import type { Stage } from "../stages/stage.ts";
import { stage } from "../stages/stage.ts";
import { safeName } from "./file-names.ts";

/** Options for `splitRecords`: `size` or `by`. */
export interface SplitOptions extends Omit<CompressOptions, "startOffset"> {
  /** The most bytes in one part. A capture that is larger has a part to itself. */
  size?: number;
  /** A part for each host. */
  by?: "host";
  /** The start of each part's name. Default: `"part"` for parts by size, and otherwise none. */
  prefix?: string;
}

/** More bytes for a part. */
export interface PartChunk {
  /** The part's file name, which is safe on every common file system. */
  name: string;
  /** To go at its end. */
  bytes: Uint8Array;
}

interface Part {
  name: string;
  size: number;
  /** The input's warcinfo records that it has. */
  infos: Set<Uint8Array>;
}

interface CapturePiece extends RecordPiece {
  /** Set on an empty piece after the last of a capture's. */
  ended?: Capture;
}

/** Each capture with its bytes as they will be stored, which alone tell whether it fits. */
async function* compressed(
  records: AsyncIterable<WarcRecord>,
  options: CompressOptions,
): AsyncGenerator<[Capture, Spool]> {
  async function* pieces(): AsyncGenerator<CapturePiece> {
    for await (const capture of capturesIn(records)) {
      yield* toPieces(capture.records);
      yield { bytes: NO_BYTES, first: false, last: false, ended: capture };
    }
  }
  let spool = new Spool();
  for await (const batch of compressPieces(pieces(), options)) {
    for (const { piece, bytes } of batch) {
      await spool.append(bytes);
      if (!piece.ended) continue;
      yield [piece.ended, spool];
      spool.release();
      spool = new Spool();
    }
  }
}

export async function* splitIntoParts(
  records: AsyncIterable<WarcRecord>,
  options: SplitOptions,
): AsyncGenerator<PartChunk> {
  const { size = Infinity, by, prefix = by ? undefined : "part", compression = "gzip" } = options;
  const parts = new Map<string, Part>();
  /** The input's warcinfo records by ID, as stored. Each is copied into the parts whose records it describes. */
  const infos = new Map<string, Uint8Array>();
  const unused = new Set<Uint8Array>();
  let latestInfo: Uint8Array | undefined;
  let latest: Part | undefined;

  function add(part: Part, bytes: Uint8Array): PartChunk {
    part.size += bytes.length;
    return { name: part.name, bytes };
  }
  async function* open(label: string): AsyncGenerator<PartChunk, Part> {
    const name = safeName(`${prefix ? `${prefix}-` : ""}${label}${ENDINGS[compression]}`);
    const part = parts.get(name) ?? { name, size: 0, infos: new Set() };
    parts.set(name, part);
    if (!part.size) for await (const bytes of encodeRecords([createWarcinfo(name)], options)) yield add(part, bytes);
    return part;
  }
  const nextNumber = () => `${parts.size}`.padStart(5, "0");

  for await (const [{ main }, stored] of compressed(records, options)) {
    if (main.type === "warcinfo") {
      latestInfo = concat(await collectAll(stored.chunks(0, stored.size)));
      infos.set(main.id, latestInfo);
      unused.add(latestInfo);
      continue;
    }
    const info = infos.get(main.headers.get("warc-warcinfo-id") ?? "") ?? latestInfo;
    const needed = stored.size + (info && !latest?.infos.has(info) ? info.length : 0);
    if (by) latest = yield* open(hostIn(main.url) ?? "no-host");
    else if (!latest || latest.size + needed > size) latest = yield* open(nextNumber());
    if (info && !latest.infos.has(info)) {
      latest.infos.add(info);
      unused.delete(info);
      yield add(latest, info);
    }
    for await (const bytes of stored.chunks(0, stored.size)) yield add(latest, bytes);
  }
  for (const info of unused) {
    if (!latest || latest.size + info.length > size) latest = yield* open(by ? "no-host" : nextNumber());
    yield add(latest, info);
  }
}

/**
 * A stage from records to the bytes of several WARCs, by size or by host. Captures stay whole and unchanged. Each part
 * starts with a warcinfo record of its own, and has copies of those that describe its records.
 *
 * ```ts
 * for await (const { name, bytes } of readWarc(file).pipeThrough(splitRecords({ by: "host" }))) appendFileSync(name, bytes);
 * ```
 */
export function splitRecords(options: SplitOptions): Stage<WarcRecord, PartChunk> {
  const { size, by } = options;
  if (by ? by !== "host" || size !== undefined : !(Number(size) > 0))
    throw new WarcError("invalid-argument", 'split by a size in bytes, or by: "host"');
  checkCompressOptions(options);
  return stage((records) => splitIntoParts(records, options));
}
