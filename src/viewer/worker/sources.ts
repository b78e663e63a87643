import { isWacz, openWacz } from "../../archive/wacz/index.ts";
import { type RandomAccess, urlSource } from "../../index.ts";

/** A file that was picked, or that the command serves. */
export interface Input {
  id: string;
  /** No other open file has it. */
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

/** Most reads end within this. */
const FIRST_READ = 64 * 1024;

const PASS_BUFFER = 1024 * 1024;

/** With `reuses`, each chunk overwrites the one before, which spares the garbage collector gigabytes. */
async function* streamed(blob: Blob, reuses: boolean): AsyncGenerator<Uint8Array> {
  const reader = blob.stream().getReader(reuses ? { mode: "byob" } : undefined);
  try {
    for (let buffer = new ArrayBuffer(reuses ? PASS_BUFFER : 0); ; ) {
      const { done, value } = await reader.read(new Uint8Array(buffer));
      if (done) return;
      buffer = value.buffer;
      yield value;
    }
  } finally {
    reader.cancel().catch(() => {});
  }
}

/** The library reads a `Blob` too, but does not say how far it has come. Chromium streams one faster than it slices. */
function blobAccess(blob: Blob): RandomAccess {
  return {
    size: async () => blob.size,
    async *chunks(start, wanted) {
      const end = Math.min(wanted ?? blob.size, blob.size);
      const rest = Math.min(start + FIRST_READ, end);
      // Only `readWarc` asks for the whole file, and it keeps no chunk.
      const isPass = start === 0 && wanted === undefined && "ReadableStreamBYOBReader" in globalThis;
      try {
        yield new Uint8Array(await blob.slice(start, rest).arrayBuffer());
        if (rest < end) yield* streamed(blob.slice(rest, end), isPass);
      } catch (cause) {
        throw new Error("the file cannot be read: it is a folder, or has changed since it was opened", { cause });
      }
    },
  };
}

export function accessTo({ content }: Input): RandomAccess {
  return typeof content === "string" ? urlSource(new URL(content)) : blobAccess(content);
}

/** The archives of an input: itself, or those in it if it is a WACZ. */
export async function archivesIn(input: Input): Promise<{ archive: ArchiveAddress; source: RandomAccess }[]> {
  const source = accessTo(input);
  if (!(await isWacz(source))) return [{ archive: { key: input.id, name: input.name, input }, source }];
  return (await openWacz(source)).archives.map(({ name, source }, member) => ({
    archive: { key: `${input.id}/${member}`, name: `${input.name}/${name}`, input, member },
    source,
  }));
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
