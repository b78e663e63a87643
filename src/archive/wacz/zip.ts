import { spoolBytes } from "../../io/bodies/spool.ts";
import { messageOf, quote, WarcError } from "../../io/errors.ts";
import { ByteReader } from "../../io/sources/byte-reader.ts";
import { type RandomAccess, readRange, sliceSource } from "../../io/sources/source.ts";
import { KiB, MiB, readUint, startsWith } from "../../platform/bytes.ts";
import { inflateStream } from "../../platform/kernel/inflate-stream.ts";
import { loadInflater } from "../../platform/kernel/load-inflater.ts";

// ZIP libraries give an entry's content, but not where it lies, and that is what reading by offset needs.

const signature = (a: number, b: number) => Uint8Array.of(0x50, 0x4b, a, b);
export const LOCAL_HEADER = signature(3, 4);
const CENTRAL_HEADER = signature(1, 2);
const END = signature(5, 6);
const END_64_LOCATOR = signature(6, 7);
const IN_EXTRA_FIELD = 0xffffffff;
const STORED = 0;
const DEFLATED = 8;
const DIRECTORY_LIMIT = 256 * MiB;

/** A file in a ZIP. */
export interface ZipEntry {
  /** Its path in the ZIP. */
  readonly path: string;
  /** Its content's size. */
  readonly size: number;
  /** Its content. A stored entry is read in place; a deflated one is first inflated into a spool. */
  open(): Promise<RandomAccess>;
}

export function broken(reason: string, offset?: number): WarcError {
  return new WarcError("bad-wacz", `the WACZ cannot be read: ${reason}`, { offset });
}

async function readDirectory(source: RandomAccess): Promise<Uint8Array> {
  const size = await source.size();
  const tail = await readRange(source, Math.max(size - 66 * KiB, 0), size);
  const end = tail.findLastIndex((_, at) => startsWith(tail, END, at) && at + 22 <= tail.length);
  if (end < 0)
    throw broken(
      "it has no ZIP directory, so it is cut short or is no ZIP; `warc-streams repair` saves its records",
      size,
    );
  let [length, offset] = [readUint(tail, end + 12, 4), readUint(tail, end + 16, 4)];
  if (startsWith(tail, END_64_LOCATOR, end - 20)) {
    const at = readUint(tail, end - 12, 8);
    const record = await readRange(source, at, at + 56);
    [length, offset] = [readUint(record, 40, 8), readUint(record, 48, 8)];
  }
  if (!(length <= DIRECTORY_LIMIT && offset + length <= size)) throw broken("its ZIP directory is out of place", size);
  return readRange(source, offset, offset + length);
}

async function* inflate(stored: RandomAccess, path: string, size: number, crc: number): AsyncGenerator<Uint8Array> {
  const inflater = await loadInflater();
  const reader = new ByteReader(stored.chunks(0));
  let total = 0;
  let actual = 0;
  try {
    for await (const chunk of inflateStream(inflater, reader)) {
      total += chunk.length;
      if (total > size) break;
      actual = inflater.crc32(chunk, actual);
      yield chunk;
    }
  } catch (error) {
    throw broken(`${quote(path)} is damaged: ${messageOf(error)}`);
  } finally {
    await reader.close();
  }
  reader.throwFailure();
  if (total !== size || actual !== crc) throw broken(`${quote(path)} does not match its size and CRC`);
}

export async function readZip(source: RandomAccess): Promise<ZipEntry[]> {
  const directory = await readDirectory(source);
  const entries: ZipEntry[] = [];
  for (let at = 0; at < directory.length; ) {
    if (!startsWith(directory, CENTRAL_HEADER, at) || at + 46 > directory.length)
      throw broken("its ZIP directory is damaged");
    const field = (offset: number, size: number) => readUint(directory, at + offset, size);
    const [isEncrypted, method, crc] = [field(8, 2) & 1, field(10, 2), field(16, 4)];
    const extra = at + 46 + field(28, 2);
    const extraEnd = extra + field(30, 2);
    const path = new TextDecoder().decode(directory.subarray(at + 46, extra));
    let wide = extra;
    while (wide < extraEnd && readUint(directory, wide, 2) !== 1) wide += 4 + readUint(directory, wide + 2, 2);
    let taken = 0;
    const widen = (value: number) =>
      value === IN_EXTRA_FIELD && wide < extraEnd ? readUint(directory, wide + 4 + 8 * taken++, 8) : value;
    const [size, storedSize, header] = [field(24, 4), field(20, 4), field(42, 4)].map(widen);
    at = extraEnd + field(32, 2);

    const open = async () => {
      if (isEncrypted || (method !== STORED && method !== DEFLATED))
        throw broken(`${quote(path)} is encrypted, or compressed in a way that WACZ does not allow`);
      const local = await readRange(source, header, header + 30);
      if (!startsWith(local, LOCAL_HEADER) || local.length < 30)
        throw broken(`${quote(path)} is not where the directory says`, header);
      const stored = sliceSource(source, header + 30 + readUint(local, 26, 2) + readUint(local, 28, 2), storedSize);
      return method === STORED ? stored : spoolBytes(inflate(stored, path, size, crc));
    };
    entries.push({ path, size, open });
  }
  return entries;
}
