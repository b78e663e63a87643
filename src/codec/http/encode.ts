import { iterateStream } from "../../io/async/iterate.ts";
import { toStream } from "../../io/async/to-stream.ts";
import { encodeBrotli } from "../../platform/brotli.ts";
import { NO_BYTES } from "../../platform/bytes.ts";
import { encodeZstdFrame } from "../../platform/zstd.ts";
import { addChunks } from "./chunks.ts";

/** The content codings that the library can add. */
export type ContentCoding = "gzip" | "deflate" | "br" | "zstd";

export async function* addLayer(layer: string, chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  if (layer === "chunked") yield* addChunks(chunks);
  else if (layer === "br") yield* encodeBrotli(chunks);
  else if (layer === "zstd") {
    let frames = 0;
    for await (const chunk of chunks) {
      frames++;
      yield await encodeZstdFrame(chunk);
    }
    if (!frames) yield await encodeZstdFrame(NO_BYTES);
  } else {
    const { readable, writable } = new CompressionStream(layer as CompressionFormat);
    yield* iterateStream(toStream(chunks as AsyncIterable<BufferSource>).pipeThrough({ readable, writable }));
  }
}
