import { isWacz, openWacz } from "../../archive/wacz/index.ts";
import { type RandomAccess, urlSource } from "../../index.ts";

/** A file that was picked, or that the command serves. */
export interface Input {
  name: string;
  size: number;
  content: Blob | string;
}

/** One WARC or ARC: an input, or a member of an input that is a WACZ. */
export interface ArchiveAddress {
  /** Tells archives apart, as names may repeat. */
  key: string;
  name: string;
  input: Input;
  member?: number;
}

/** Where a record is. One that shares a compressed member has the length 0, and is found by its ordinal. */
export interface Place {
  archive: ArchiveAddress;
  ordinal: number;
  offset: number;
  length: number;
}

const FIRST_READ = 64 * 1024;
const LARGEST_READ = 1024 * 1024;

/** The library reads a `Blob` too, but does not say how far it has come. */
function blobAccess(blob: Blob): RandomAccess {
  return {
    size: async () => blob.size,
    async *chunks(start, wanted) {
      const end = Math.min(wanted ?? blob.size, blob.size);
      let step = wanted === undefined ? FIRST_READ : LARGEST_READ;
      for (let at = start; at < end; at += step, step = Math.min(step * 2, LARGEST_READ)) {
        const read = blob.slice(at, Math.min(at + step, end)).arrayBuffer();
        yield new Uint8Array(
          await read.catch((cause) => {
            throw new Error("the file cannot be read: it is a folder, or has changed since it was opened", { cause });
          }),
        );
      }
    },
  };
}

export function accessTo({ content }: Input): RandomAccess {
  return typeof content === "string" ? urlSource(new URL(content)) : blobAccess(content);
}

/** The members of a WACZ, or undefined for any other input. */
export async function membersOf(source: RandomAccess) {
  return (await isWacz(source)) ? (await openWacz(source)).archives : undefined;
}

const opened = new Map<string, RandomAccess>();

export async function sourceOf({ key, input, member }: ArchiveAddress): Promise<RandomAccess> {
  let source = opened.get(key);
  if (!source) {
    source = accessTo(input);
    if (member !== undefined) source = (await openWacz(source)).archives[member].source;
    opened.set(key, source);
  }
  return source;
}
