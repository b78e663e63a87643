import { messageOf, WarcError } from "../../io/errors.ts";
import { limits } from "../../io/limits.ts";
import type { ByteReader } from "../../io/sources/byte-reader.ts";
import { inflateStream } from "../../platform/kernel/inflate-stream.ts";
import type { Inflater } from "../../platform/kernel/inflater.ts";
import { loadInflater } from "../../platform/kernel/load-inflater.ts";
import { lazy } from "../../platform/lazy.ts";
import type { Framing } from "./framing.ts";
import {
  FIXED_HEADER,
  GZIP_MAGIC,
  headerEnd,
  inflateMember,
  STORED_BLOCK_LIMIT,
  TRAILER,
  trailerFault,
} from "./gzip-format.ts";

const loadProbes = lazy(() => import("./gzip-probes.ts"));

async function* streamMember(inflater: Inflater, reader: ByteReader): AsyncGenerator<Uint8Array> {
  const offset = reader.position;
  const cut = () => reader.cutShort("a gzip member", offset);
  const damaged = (detail: string, cause?: unknown) =>
    new WarcError("bad-gzip", `a gzip member is damaged: ${detail}`, { offset, cause });

  await reader.fill(FIXED_HEADER);
  let header = headerEnd(inflater, reader.view(), 0);
  for (; header === Infinity; header = headerEnd(inflater, reader.view(), 0)) {
    if (reader.size > limits.headerSize) throw damaged("its header has no end");
    if (!(await reader.more())) throw cut();
  }
  if (header < 0) throw damaged("its header is not valid");
  reader.skip(header);

  let crc = 0;
  let size = 0;
  let isWhole: boolean;
  try {
    isWhole = yield* inflateStream(inflater, reader, (bytes) => {
      crc = inflater.crc32(bytes, crc);
      size += bytes.length;
    });
  } catch (cause) {
    throw damaged(messageOf(cause), cause);
  }
  if (!isWhole || !(await reader.fill(TRAILER))) throw cut();
  const fault = trailerFault(reader.view(), 0, crc, size);
  if (fault) throw damaged(fault);
  reader.skip(TRAILER);
}

export async function gzipFraming(): Promise<Framing> {
  const inflater = await loadInflater();
  return {
    compression: "gzip",
    magic: GZIP_MAGIC,
    verbatimLimit: STORED_BLOCK_LIMIT,
    stream: (reader) => streamMember(inflater, reader),
    whole(bytes) {
      const member = inflateMember(inflater, inflater.open(bytes), bytes, 0);
      return member && { bytes: new Uint8Array(member.bytes), used: member.end };
    },
    probe: async (bytes) => (await loadProbes()).probeMember(inflater, bytes),
  };
}
