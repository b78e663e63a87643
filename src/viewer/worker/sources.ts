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

const FIRST_READ = 64 * 1024;
const LARGEST_READ = 4 * 1024 * 1024;

/** The library reads a `Blob` too, but does not say how far it has come. Long reads run one step ahead. */
function blobAccess(blob: Blob): RandomAccess {
  async function read(start: number, end: number): Promise<Uint8Array> {
    const buffer = await blob
      .slice(start, end)
      .arrayBuffer()
      .catch((cause) => {
        throw new Error("the file cannot be read: it is a folder, or has changed since it was opened", { cause });
      });
    return new Uint8Array(buffer);
  }
  return {
    size: async () => blob.size,
    async *chunks(start, wanted) {
      const end = Math.min(wanted ?? blob.size, blob.size);
      let ahead: Promise<Uint8Array> | undefined;
      for (let at = start, step = wanted === undefined ? FIRST_READ : LARGEST_READ; at < end; ) {
        const chunk = await (ahead ?? read(at, Math.min(at + step, end)));
        at += step;
        ahead = step === LARGEST_READ && at < end ? read(at, Math.min(at + step, end)) : undefined;
        ahead?.catch(() => {});
        step = Math.min(step * 2, LARGEST_READ);
        yield chunk;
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
