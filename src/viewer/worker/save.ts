import { bytesToGzipMembers, type WarcError, WarcWriter } from "../../index.ts";
import type { JobContext } from "./job.ts";
import { recordAt } from "./records.ts";
import { type ArchiveAddress, type Place, sourceOf } from "./sources.ts";

/** Records of one archive, in its order: the ordinal, offset and length of each. */
export interface Picks {
  archive: ArchiveAddress;
  places: Float64Array;
}

const PART_SIZE = 8 * 1024 * 1024;

/** Moves bytes into blobs as they come, because a browser can keep those on disk. */
class Download {
  readonly #parts: Blob[] = [];
  #pending: (Blob | Uint8Array<ArrayBuffer>)[] = [];
  #pendingSize = 0;

  add(part: Blob | Uint8Array): void {
    this.#pending.push(part as Blob | Uint8Array<ArrayBuffer>);
    this.#pendingSize += part instanceof Blob ? part.size : part.length;
    if (this.#pendingSize < PART_SIZE) return;
    this.#parts.push(new Blob(this.#pending.splice(0)));
    this.#pendingSize = 0;
  }

  /** With this type a browser saves the blob, and never shows it. */
  async finish(): Promise<Blob> {
    const blob = new Blob([...this.#parts, ...this.#pending], { type: "application/octet-stream" });
    // A blob that outgrew the browser's storage fails only when it is read.
    await blob
      .slice(-1)
      .arrayBuffer()
      .catch((cause) => {
        throw new Error("it is more than this browser can hold, or a file has changed", { cause });
      });
    return blob;
  }
}

/** A body that does not decode to its end is given as far as it does, or if that is nothing, as stored. */
export async function saveBody(
  { place, asStored }: { place: Place; asStored: boolean },
  context: JobContext,
): Promise<{ blob: Blob; isDecoded: boolean; fault?: string }> {
  const record = await recordAt(place, context.signal);
  const download = new Download();
  let size = 0;
  let fault: string | undefined;
  try {
    for await (const chunk of asStored ? record.encodedBody : record.body) {
      download.add(chunk);
      size += chunk.length;
    }
  } catch (error) {
    if (asStored || !/coding|chunk|limit/.test(`${(error as WarcError).code}`)) throw error;
    fault = (error as WarcError).reason;
    if (!size) return { ...(await saveBody({ place, asStored: true }, context)), fault };
  }
  return { blob: await download.finish(), isDecoded: !asStored, fault };
}

/** Whether the record is a gzip member of WARC, rather than ARC, zstd or plain. */
async function isGzippedWarc({ archive, offset, length }: Place): Promise<boolean> {
  const parts: Uint8Array<ArrayBuffer>[] = [];
  for await (const chunk of (await sourceOf(archive)).chunks(offset, offset + Math.min(length, 64 * 1024)))
    parts.push(chunk.slice());
  const pieces = new Blob(parts).stream().pipeThrough(bytesToGzipMembers()).getReader();
  const { value: piece } = await pieces.read().catch(() => ({ value: undefined }));
  pieces.cancel().catch(() => {});
  return piece?.compression === "gzip" && new TextDecoder().decode(piece.bytes.subarray(0, 5)) === "WARC/";
}

async function copyRange(archive: ArchiveAddress, start: number, end: number, download: Download): Promise<void> {
  const { content } = archive.input;
  if (content instanceof Blob && archive.member === undefined) download.add(content.slice(start, end));
  else for await (const chunk of (await sourceOf(archive)).chunks(start, end)) download.add(chunk);
}

/** Makes a `.warc.gz`. Members that suit it are copied as they are; other records are compressed. Reports the count. */
export async function saveRecords(all: Picks[], { signal, report }: JobContext<number>): Promise<Blob> {
  const download = new Download();
  const writer = new WarcWriter(new WritableStream({ write: (bytes) => download.add(bytes) }), { compression: "gzip" });
  let done = 0;
  const timer = setInterval(() => report(done), 100);
  try {
    for (const { archive, places } of all) {
      let canCopy: boolean | undefined;
      for (let at = 0; at < places.length; at += 3, done++) {
        const place = { archive, ordinal: places[at], offset: places[at + 1], length: places[at + 2] };
        if (place.length) canCopy ??= await isGzippedWarc(place);
        if (place.length && canCopy) {
          let end = place.offset + place.length;
          for (; places[at + 4] === end && places[at + 5]; at += 3, done++) end += places[at + 5];
          await copyRange(archive, place.offset, end, download);
        } else await writer.write(await recordAt(place, signal));
      }
    }
    await writer.close();
    return await download.finish();
  } finally {
    clearInterval(timer);
  }
}
