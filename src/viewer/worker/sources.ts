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

/** The library reads a `Blob` too, but does not say how far it has come. Chromium streams one faster than it slices. */
function blobAccess(blob: Blob): RandomAccess {
  return {
    size: async () => blob.size,
    async *chunks(start, end = blob.size) {
      const rest = Math.min(start + FIRST_READ, end);
      let reader: ReadableStreamDefaultReader<Uint8Array> | undefined;
      try {
        yield new Uint8Array(await blob.slice(start, rest).arrayBuffer());
        if (rest >= Math.min(end, blob.size)) return;
        reader = blob.slice(rest, end).stream().getReader();
        for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
      } catch (cause) {
        throw new Error("the file cannot be read: it is a folder, or has changed since it was opened", { cause });
      } finally {
        reader?.cancel().catch(() => {});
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
