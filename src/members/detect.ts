import { find, KiB, MiB, startsWith } from "../platform/bytes.ts";
import { ByteReader } from "../streams/byte-reader.ts";
import type { RandomAccess } from "../streams/source.ts";
import type { Framing } from "./framing.ts";
import { gzipFraming } from "./gzip.ts";
import { GZIP_MAGIC, startsRecord, WARC_MAGIC, ZSTD_DICTIONARY_FRAME, ZSTD_MAGIC } from "./magic.ts";
import { nextChain } from "./search.ts";

const zstd = () => import("./zstd.ts");
const zstdFramings = new WeakMap<RandomAccess, Framing>();

/** Whether `bytes` start with `magic` but for one damaged byte, or with all of it that they have room for. */
function resembles(bytes: Uint8Array, magic: Uint8Array): boolean {
  if (bytes.length < magic.length) return bytes.length > 0 && startsWith(magic, bytes);
  return magic.filter((byte, at) => bytes[at] !== byte).length <= 1;
}

/** Frames need the dictionary at the start of their file. */
async function zstdFramingOf(source: RandomAccess): Promise<Framing> {
  const reader = new ByteReader(source.chunks(0));
  try {
    const framing = zstdFramings.get(source) ?? (await (await zstd()).openZstdFile(reader));
    zstdFramings.set(source, framing);
    return framing;
  } finally {
    await reader.close();
  }
}

/** The framing that the bytes at the reader's position announce, or undefined for uncompressed bytes. */
export async function detectFraming(reader: ByteReader, source?: RandomAccess): Promise<Framing | undefined> {
  if (reader.size < 4) await reader.fill(4);
  const bytes = reader.view();
  if (resembles(bytes, GZIP_MAGIC)) return gzipFraming();
  if (!resembles(bytes, ZSTD_MAGIC) && !resembles(bytes, ZSTD_DICTIONARY_FRAME)) return undefined;
  return source && reader.position > 0 ? zstdFramingOf(source) : (await zstd()).openZstdFile(reader);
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
      const framing = await (magic === GZIP_MAGIC ? gzipFraming() : (await zstd()).zstdFraming());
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
