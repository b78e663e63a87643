import { builtin } from "./builtins.ts";

/** Bytes kept outside the heap. Appends must not overlap. */
export interface Spill {
  append(bytes: Uint8Array): Promise<void>;
  read(start: number, end: number): Promise<Uint8Array>;
  close(): void;
}

/** An unlinked temporary file, or a `Blob` in browsers. */
export function createSpill(directory?: string): Spill {
  const fs = builtin("fs");
  return fs ? fileSpill(fs, directory ?? builtin("os")?.tmpdir()) : blobSpill();
}

const forgotten = new FinalizationRegistry<number>((descriptor) => builtin("fs")?.closeSync(descriptor));

function fileSpill(fs: typeof import("node:fs"), directory?: string): Spill {
  const path = `${directory}/warc-streams-${crypto.randomUUID()}.spool`;
  const descriptor = fs.openSync(path, "wx+", 0o600);
  fs.unlinkSync(path);
  let size = 0;
  let users = 1;

  // The descriptor outlives calls in flight: its number could be given to another file at once.
  const leave = () => {
    if (--users === 0 && forgotten.unregister(spill)) fs.closeSync(descriptor);
  };
  const transfer = async (call: "read" | "write", bytes: Uint8Array, position: number) => {
    users++;
    try {
      for (let done = 0; done < bytes.length; ) {
        done += await new Promise<number>((resolve, reject) => {
          (fs[call] as typeof fs.read)(descriptor, bytes, done, bytes.length - done, position + done, (error, count) =>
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
  forgotten.register(spill, descriptor, spill);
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
