import { builtin } from "./builtins.ts";
import { MiB } from "./bytes.ts";

/** Bytes kept outside the heap. Appends must not overlap. */
export interface Spill {
  append(bytes: Uint8Array): Promise<void>;
  read(start: number, end: number): Promise<Uint8Array>;
  close(): void;
}

/** Room in an unlinked temporary file, or a `Blob` in browsers. */
export function createSpill(directory?: string): Spill {
  return builtin("fs") ? fileSpill(directory ?? `${builtin("os")?.tmpdir()}`) : blobSpill();
}

/** Spills take their room in parts of this size. */
const EXTENT = MiB;

/** One unlinked file for all the spills in a directory, so that any number of them needs one descriptor. */
class SpillFile {
  static readonly #byDirectory = new Map<string, SpillFile>();
  readonly descriptor: number;
  readonly #directory: string;
  /** For each extent, whether a spill has it. */
  readonly #taken: boolean[] = [];
  #firstFree = 0;
  #users = 0;

  private constructor(directory: string) {
    const path = `${directory}/warc-streams-${crypto.randomUUID()}.spool`;
    this.descriptor = files().openSync(path, "wx+", 0o600);
    this.#directory = directory;
    files().unlinkSync(path);
  }

  static join(directory: string): SpillFile {
    const file = SpillFile.#byDirectory.get(directory) ?? new SpillFile(directory);
    SpillFile.#byDirectory.set(directory, file);
    file.#users++;
    return file;
  }

  takeExtent(): number {
    while (this.#taken[this.#firstFree]) this.#firstFree++;
    this.#taken[this.#firstFree] = true;
    return this.#firstFree;
  }

  leave(extents: number[]): void {
    if (--this.#users === 0) {
      SpillFile.#byDirectory.delete(this.#directory);
      files().closeSync(this.descriptor);
      return;
    }
    for (const extent of extents) {
      this.#taken[extent] = false;
      this.#firstFree = Math.min(this.#firstFree, extent);
    }
    if (this.#taken.at(-1) !== false) return;
    this.#taken.length = this.#taken.lastIndexOf(true) + 1;
    files().ftruncateSync(this.descriptor, this.#taken.length * EXTENT);
  }
}

const files = () => builtin("fs") as typeof import("node:fs");
const forgotten = new FinalizationRegistry<{ file: SpillFile; extents: number[] }>(({ file, extents }) =>
  file.leave(extents),
);

function fileSpill(directory: string): Spill {
  const file = SpillFile.join(directory);
  const extents: number[] = [];
  let size = 0;
  let users = 1;

  // The extents outlive calls in flight: they could be given to another spill at once.
  const leave = () => {
    if (--users === 0 && forgotten.unregister(spill)) file.leave(extents);
  };
  const transfer = async (call: "read" | "write", bytes: Uint8Array, start: number) => {
    users++;
    try {
      for (let done = 0; done < bytes.length; ) {
        const index = Math.floor((start + done) / EXTENT);
        const within = (start + done) % EXTENT;
        extents[index] ??= file.takeExtent();
        const length = Math.min(bytes.length - done, EXTENT - within);
        done += await new Promise<number>((resolve, reject) => {
          (files()[call] as typeof import("node:fs").read)(
            file.descriptor,
            bytes,
            done,
            length,
            extents[index] * EXTENT + within,
            (error, count) =>
              count ? resolve(count) : reject(error ?? new Error(`the spool file gave a short ${call}`)),
          );
        });
      }
      return bytes;
    } finally {
      leave();
    }
  };

  const spill: Spill = {
    async append(bytes) {
      await transfer("write", bytes, size);
      size += bytes.length;
    },
    read: (start, end) => transfer("read", new Uint8Array(end - start), start),
    close: leave,
  };
  forgotten.register(spill, { file, extents }, spill);
  return spill;
}

function blobSpill(): Spill {
  const parts: { start: number; blob: Blob }[] = [];
  let size = 0;
  return {
    async append(bytes) {
      parts.push({ start: size, blob: new Blob([bytes as Uint8Array<ArrayBuffer>]) });
      size += bytes.length;
    },
    async read(start, end) {
      const slices = parts
        .filter((part) => part.start < end && part.start + part.blob.size > start)
        .map((part) => part.blob.slice(Math.max(start - part.start, 0), end - part.start));
      return new Uint8Array(await new Blob(slices).arrayBuffer());
    },
    close() {
      parts.length = 0;
    },
  };
}
