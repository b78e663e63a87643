// Which run wrote a record that has no stamp of its own.

import { readFrom } from "../codec/read.ts";
import { readRecordAt } from "../codec/read-at.ts";
import { collectAll, ignore } from "../io/async/iterate.ts";
import { isSourceFailure } from "../io/errors.ts";
import { limits } from "../io/limits.ts";
import { lazy } from "../platform/lazy.ts";
import type { Located } from "./catalog.ts";
import type { CatalogFile } from "./file-index.ts";

/** The warcinfo field in which `createArchive` names its run. */
export const RUN_INFO_FIELD = "run";

/** File names that tell their crawl, which is the part in brackets. */
const NAMED_CRAWLS = [
  // Ours: PREFIX-TIME-SERIAL-BATCH.
  /^(.+)-\d{14}-\d{5,}-([\da-f]{8})\.warc/,
  // Browsertrix: rec-CRAWL-TIME-WORKER.
  /^(.*\brec-.+)-\d{17,}-\d+\.warc/,
  // Wget with --warc-max-size: NAME-SERIAL.
  /^(.+)-(?:0\d{4}|meta)\.warc/,
];

interface FileRuns {
  /** The run of the file's first record. Undefined if that is the file's own. */
  first: string | undefined;
  /** For a file that several runs have appended to: where each starts. */
  starts?: () => Promise<number[]>;
}

/** Tells the runs of files from their warcinfo records and their names. */
export class FileRunFinder {
  readonly #known = new WeakMap<CatalogFile, FileRuns>();

  /** A name for the run, and whether other files can be a part of it. */
  async of({ file, entry }: Located): Promise<{ run: string | object; spansFiles: boolean }> {
    const runs = this.#known.get(file) ?? (await readRuns(file));
    this.#known.set(file, runs);
    if (runs.first) return { run: runs.first, spansFiles: true };
    const start = (await runs.starts?.())?.findLast((offset) => offset <= Number(entry.offset));
    return { run: start ? `${start} ${file.name}` : file, spansFiles: false };
  }
}

async function readRuns({ name, source }: CatalogFile): Promise<FileRuns> {
  const first = await readRecordAt(source, 0).catch((error) =>
    isSourceFailure(error) ? Promise.reject(error) : undefined,
  );
  const info = first?.type === "warcinfo" && first.block.size < limits.headerSize ? await first.fields() : undefined;
  const isOurs = info?.get("software")?.startsWith("warc-streams/");
  if (isOurs && !/-\d{14}-\d{5,}-/.test(first?.headers.get("warc-filename") ?? "")) {
    const warcinfos = () =>
      readFrom(source, 0, { filter: ({ type }) => type === "warcinfo", recover: true, onDamage: ignore });
    return {
      first: undefined,
      starts: lazy(async () => (await collectAll(warcinfos())).map(({ offset = 0 }) => offset)),
    };
  }
  const named = NAMED_CRAWLS.map((pattern) => pattern.exec(name)?.slice(1).join(" ")).find(Boolean);
  return { first: isOurs ? (info?.get(RUN_INFO_FIELD) ?? named) : (info?.get("ispartof") ?? named) };
}
