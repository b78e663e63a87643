import { closeSync, futimesSync, lstatSync, mkdirSync, openSync, rmSync } from "node:fs";
import { join } from "node:path";
import { hasContent, isTruncated } from "../../captures/capture.ts";
import type { WarcRecord } from "../../codec/record/record.ts";
import { filePathOf, stemAndEnding } from "../../content/file-names.ts";
import type { ContentOptions, Reader } from "../../content/reading.ts";
import { isSuccess, readEach } from "../../content/reading.ts";
import { HashCounts, hash64 } from "../../filters/hashes.ts";
import { isUndecodable } from "../../io/errors.ts";
import { writeFully } from "./create-file.ts";
import { toPath } from "./open-file.ts";

/** Options for `unpack`. */
export interface UnpackOptions extends ContentOptions {
  /** Also writes error pages, the bodies of redirects and parts of files. */
  anyStatus?: boolean;
}

/** A body that has become a file. */
export interface UnpackedFile {
  /** Its URL. */
  url: string;
  /** When it was captured, as its record has it. */
  date: string;
  /** From the folder, with slashes. */
  path: string;
  /** Set if the capture ended early. */
  isTruncated?: true;
}

/** Gives out the names under one folder, each once. Those that differ only in case count as the same. */
class Names {
  readonly #root: string;
  readonly #uses = new HashCounts();
  /** For the path of each folder that was asked for, the one that it got. */
  readonly #folders = new Map<string, string>();

  constructor(root: string) {
    this.#root = root;
  }

  /** Calls `create` with the name, and then with `~2`, `~3` and so on in it, until it is not taken. */
  #claim(folder: string, name: string, create: (path: string) => void): string {
    const hashOf = (one: string) => hash64(`${folder}${one}`.toUpperCase().toLowerCase());
    const [stem, ending] = stemAndEnding(name);
    for (;;) {
      const count = this.#uses.get(hashOf(name));
      const tried = count ? `${stem}~${count + 1}${ending}` : name;
      const isTaken = this.#uses.get(hashOf(tried)) > 0;
      for (const one of new Set([name, tried])) this.#uses.increase(hashOf(one));
      try {
        if (isTaken) continue;
        create(join(this.#root, folder, tried));
        return folder + tried;
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
      }
    }
  }

  /** Makes a file where nothing was, and passes through no link on the way. */
  createFile(steps: string[]): { path: string; descriptor: number } {
    const useOrMake = (path: string) => lstatSync(path, { throwIfNoEntry: false })?.isDirectory() || mkdirSync(path);
    let folder = "";
    for (const step of steps.slice(0, -1)) {
      const asked = folder + step;
      folder = this.#folders.get(asked) ?? `${this.#claim(folder, step, useOrMake)}/`;
      this.#folders.set(asked, folder);
    }
    let descriptor = 0;
    const path = this.#claim(folder, steps[steps.length - 1], (full) => (descriptor = openSync(full, "wx")));
    return { path, descriptor };
  }
}

export function wantsUnpacking(record: WarcRecord, { anyStatus }: UnpackOptions): boolean {
  // An answer to HEAD states the length of a body that it does not have.
  const isBare =
    record.type === "response" && !record.payload.stored.size && record.http?.headers.get("content-length") !== "0";
  return hasContent(record) && !isBare && (anyStatus || isSuccess(record));
}

export function unpacker(directory: string | URL, options: UnpackOptions): Reader<UnpackedFile> {
  const root = toPath(directory);
  const names = new Names(root);
  mkdirSync(root, { recursive: true });
  return {
    wants: (record) => wantsUnpacking(record, options),
    async read(record) {
      const { path, descriptor } = names.createFile(filePathOf(record));
      try {
        for await (const chunk of record.body.chunks()) writeFully(descriptor, chunk);
        if (record.date.getTime() > 0) futimesSync(descriptor, record.date, record.date);
      } catch (error) {
        // What has come of a capture that is known to be cut is all that there is.
        if (!isUndecodable(error) || !isTruncated(record)) {
          rmSync(join(root, path));
          throw error;
        }
      } finally {
        closeSync(descriptor);
      }
      const date = record.headers.get("warc-date") ?? "";
      return { url: record.url ?? "", date, path, ...(isTruncated(record) && { isTruncated: true }) };
    },
  };
}

/**
 * Writes each decoded body that has a status of 2xx as a file under its host and path. Nothing lands outside the
 * folder, and nothing is replaced: a name that is taken gets a number, as in `index~2.html`.
 *
 * ```ts
 * for await (const { url, path } of unpack(await openArchive("archives"), "site")) console.log(url, path);
 * ```
 */
export function unpack(
  records: AsyncIterable<WarcRecord>,
  directory: string | URL,
  options: UnpackOptions = {},
): AsyncGenerator<UnpackedFile> {
  return readEach(records, unpacker(directory, options), options);
}
