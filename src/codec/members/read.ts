import { WarcError } from "../../io/errors.ts";
import { ByteReader } from "../../io/sources/byte-reader.ts";
import { MiB } from "../../platform/bytes.ts";
import { compressedMagic, resembles } from "./magic.ts";
import type { MemberOptions } from "./member-reader.ts";
import { MemberReader, openFraming } from "./member-reader.ts";
import { lostPiece, plainPieces, type SourcePiece } from "./piece.ts";

/** The core of `bytesToGzipMembers`: batches of pieces. */
export async function* readMembers(
  chunks: AsyncIterable<Uint8Array>,
  options: MemberOptions = {},
): AsyncGenerator<SourcePiece[]> {
  const reader = new ByteReader(chunks, options.offset);
  try {
    // After a crash, the decoder runs on into whatever was appended before it notices.
    if (options.recover) reader.lookBehind = MiB;
    // Files of any kinds may have been joined, and a member reader stops where one of another kind starts.
    for (let start = reader.position; reader.size || !reader.ended; start = reader.position) {
      if (reader.size < 4) await reader.fill(4);
      const magic = compressedMagic(reader.view(), resembles);
      let framing = magic && (await openFraming(magic, reader, options.source));
      if (!framing && options.recover) {
        framing = await (await import("./search.ts")).searchFraming(reader);
        if (reader.position > start) {
          const damage = new WarcError("not-archive", "the data does not start like an archive", { offset: start });
          yield [lostPiece(damage, framing?.compression ?? "none", start, reader.position)];
        }
      }
      if (!framing) return yield* plainPieces(reader.rest(), reader.position);
      yield* new MemberReader(reader, framing).read(options);
    }
  } finally {
    await reader.close();
  }
}
