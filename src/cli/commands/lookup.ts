import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { Archive } from "../../archive/archive.ts";
import type { IndexEntry } from "../../archive/cdx/entry.ts";
import { cdxjLine } from "../../archive/cdx/entry.ts";
import type { Index, LookupOptions } from "../../archive/cdx/lookup.ts";
import { fileFinder } from "../../archive/file-index.ts";
import { openIndex } from "../../archive/open-index.ts";
import type { EntryBase } from "../../archive/read-entries.ts";
import { readEntries } from "../../archive/read-entries.ts";
import { shownUrl } from "../../captures/secrets/redactor.ts";
import { ignore } from "../../io/async/iterate.ts";
import { plural } from "../../io/errors.ts";
import { pacedFetch } from "../../io/sources/paced-fetch.ts";
import type { SeekableSource } from "../../io/sources/source.ts";
import { isWebAddress, stepsOf } from "../../io/sources/under-base.ts";
import type { UrlSourceOptions } from "../../io/sources/url-source.ts";
import { openArchive } from "../../node/archive/open-archive.ts";
import { ARCHIVE } from "../../node/files/archive-paths.ts";
import { openFile } from "../../node/files/open-file.ts";
import { lazy } from "../../platform/lazy.ts";
import { SOFTWARE } from "../../platform/version.ts";
import { asUsageError, defineCommand, required, UsageError, wholeNumber } from "../command.ts";
import { namingDamage, noteFailure } from "../input.ts";
import {
  archiveBytes,
  COMPRESS_FLAGS,
  compressOptions,
  isWarcName,
  OUTPUT_FLAGS,
  writeOutput,
  writeText,
} from "../output.ts";
import { SELECTION_FLAGS } from "../rule-flags.ts";
import { explain, jsonLine, printable, say, startStatusLine } from "../terminal.ts";
import { checkTime, parseDuration } from "../units.ts";

async function indexAt(location: string, remote: UrlSourceOptions): Promise<Index> {
  if (isWebAddress(location)) return openIndex(new URL(location), remote);
  return ARCHIVE.test(location) || statSync(location).isDirectory()
    ? openArchive(location, namingDamage())
    : openIndex(await openFile(location));
}

/** Without `--base`, an archive has its own files, and those of a local index are beside it. */
function baseFor(index: Index, location: string, base: string | undefined): EntryBase {
  if (base !== undefined && isWebAddress(base)) return new URL(base);
  if (base === undefined && index instanceof Archive) {
    const sources = new Map(index.files.map(({ name, source }) => [name, source]));
    return (name) => sources.get(name) as SeekableSource;
  }
  if (base === undefined && isWebAddress(location))
    throw new UsageError("--base is missing: the URL that the index's file names are relative to");
  const folder = base ?? dirname(location);
  // An index may name a file by its last part alone, though it is in a subfolder or a WACZ.
  const finder = lazy(async () => fileFinder((await openArchive(folder)).catalog.files));
  return async (name) => {
    const path = join(folder, ...stepsOf(name));
    return (existsSync(path) ? undefined : (await finder().catch(ignore))?.(name)?.source) ?? openFile(path);
  };
}

export const command = defineCommand({
  usage: ["PATTERN --index INDEX", "PATTERN --index INDEX --base URL_OR_DIR -o FILE"],
  about: `Prints the CDXJ lines that match a URL, example.com/path* or *.example.com; or with -o, fetches just those
records into a WARC. INDEX is a sorted CDXJ or CDX file, a WACZ, a directory of archives, a ZipNum cluster.idx or a
CDX server, by its path or URL. Exits with 1 if nothing matches, or a record could not be had.`,
  flags: {
    index: { value: "INDEX", help: "what to search" },
    from: SELECTION_FLAGS.from,
    to: SELECTION_FLAGS.to,
    status: SELECTION_FLAGS.status,
    mime: SELECTION_FLAGS.mime,
    near: { value: "TIME", help: "the captures nearest to this time first" },
    limit: { value: "N", help: "at most this many" },
    json: { help: "print lines of JSON, not CDXJ" },
    base: { value: "URL_OR_DIR", help: "what the index's file names are relative to; default: a local index's folder" },
    concurrency: { short: "c", value: "N", help: "records to fetch at once; default: 4" },
    delay: { value: "DURATION", help: "between two requests; default: none, and a pause when the server is busy" },
    timeout: { value: "DURATION", help: "of silence, after which a range is asked for again; default: 30s" },
    ...OUTPUT_FLAGS,
    ...COMPRESS_FLAGS,
  },
  examples: [
    "'example.com/blog/*' --index archives/index.cdxj --from 2024 --status 200",
    "'*.example.com' --index https://index.commoncrawl.org/CC-MAIN-2024-22-index --base https://data.commoncrawl.org/ -o example.warc.gz",
  ],
  async run(operands, values) {
    if (operands.length !== 1) throw new UsageError("give one pattern, in quotes if it has a *");
    const { output, base } = values;
    const location = required(values.index, "--index INDEX");
    const delay = parseDuration("--delay", values.delay) ?? 0;
    const options: LookupOptions = {
      from: checkTime("--from", values.from),
      to: checkTime("--to", values.to),
      near: checkTime("--near", values.near),
      status: values.status?.join(),
      mime: values.mime?.join(),
      limit: wholeNumber("--limit", values.limit, 1),
    };
    const remote = { headers: { "user-agent": SOFTWARE }, timeout: parseDuration("--timeout", values.timeout) };
    const index = await indexAt(location, { ...remote, fetch: pacedFetch(fetch, delay) });
    const total = { found: 0, fetched: 0, revisits: 0 };
    async function* entries() {
      try {
        for await (const entry of index.lookup(operands[0], options)) {
          total.found++;
          yield entry;
        }
      } catch (error) {
        asUsageError(error);
      }
    }
    async function* lines() {
      for await (const entry of entries()) {
        const { key, timestamp, ...fields } = entry;
        yield values.json ? jsonLine(entry) : `${printable(cdxjLine(entry, Object.keys(fields)))}\n`;
      }
    }
    async function* records(from: EntryBase) {
      const concurrency = wholeNumber("--concurrency", values.concurrency, 1);
      const onError = (error: unknown, { url }: IndexEntry) => noteFailure(`${shownUrl(url)}: ${explain(error)}`);
      const progress = startStatusLine();
      for await (const record of readEntries(entries(), from, { concurrency, delay, onError, ...remote })) {
        progress.show(`${plural(++total.fetched, "record")} fetched`);
        total.revisits += Number(record.type === "revisit");
        yield record;
      }
      progress.stop();
      if (!total.fetched)
        throw new Error(`${total.found ? "no record could be had" : "nothing matches"}, so nothing was written`);
    }

    if (isWarcName(output) || (base !== undefined && output !== undefined)) {
      await writeOutput(
        values,
        archiveBytes(records(baseFor(index, location, base)), compressOptions(output as string, values)),
      );
      say(
        `${total.fetched} of ${plural(total.found, "record")} fetched${total.revisits ? `; ${total.revisits} are revisits, whose bodies are in their originals` : ""}`,
      );
    } else await writeText(values, lines(), values.json ? "JSON lines" : "CDXJ", values.json ? /json/ : /cdx/);
    if (!total.found) say("nothing matches");
    return Number(!total.found);
  },
});
