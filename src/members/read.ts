import { MiB } from "../platform/bytes.ts";
import { lazy } from "../platform/lazy.ts";
import { ByteReader } from "../streams/byte-reader.ts";
import { WarcError } from "../streams/errors.ts";
import type { RandomAccess } from "../streams/source.ts";
import { GZIP_MAGIC, resembles, ZSTD_DICTIONARY_FRAME, ZSTD_MAGIC } from "./magic.ts";
import { lostPiece, plainPieces, type SourcePiece } from "./piece.ts";

const loadCodecs = lazy(() => import("./member-reader.ts"));

export interface MemberOptions {
  recover?: boolean;
  /** The source offset of the first byte. */
  offset?: number;
  /** The whole source, where there is one. */
  source?: RandomAccess;
  /** Only the first member or so is wanted: inflate nothing ahead. */
  single?: boolean;
}

/** The core of `bytesToGzipMembers`: batches of pieces. */
export async function* readMembers(
  chunks: AsyncIterable<Uint8Array>,
  options: MemberOptions = {},
): AsyncGenerator<SourcePiece[]> {
  const reader = new ByteReader(chunks, options.offset);
  try {
    // After a crash, the decoder runs on into whatever was appended before it notices.
    if (options.recover) reader.lookBehind = MiB;
    const start = reader.position;
    if (reader.size < 4) await reader.fill(4);
    const magic = [GZIP_MAGIC, ZSTD_MAGIC, ZSTD_DICTIONARY_FRAME].find((one) => resembles(reader.view(), one));
    let framing = magic && (await (await loadCodecs()).openFraming(magic, reader, options.source));
    if (!framing && options.recover) {
      framing = await (await import("./search.ts")).searchFraming(reader);
      if (reader.position > start) {
        const damage = new WarcError("not-archive", "the data does not start like an archive", { offset: start });
        yield [lostPiece(damage, framing?.compression ?? "none", start, reader.position)];
      }
    }
    yield* framing
      ? new (await loadCodecs()).MemberReader(reader, framing).read(options)
      : plainPieces(reader.rest(), reader.position);
  } finally {
    await reader.close();
  }
}
