import { WarcError } from "../io/errors.ts";
import { cachedSource } from "../io/sources/cached-source.ts";
import type { RandomAccess, SeekableSource } from "../io/sources/source.ts";
import { toRandomAccess } from "../io/sources/source.ts";
import type { UrlSourceOptions } from "../io/sources/url-source.ts";
import { urlSource } from "../io/sources/url-source.ts";
import { openArchive } from "./archive.ts";
import { openBlocks, summarizedFile } from "./cdx/blocks.ts";
import type { Index } from "./cdx/lookup.ts";
import { entriesWith, lookUp } from "./cdx/lookup.ts";
import { cdxServer } from "./cdx/server.ts";
import { shardOpener } from "./cdx/shards.ts";
import { openSortedFile } from "./cdx/sorted-lines.ts";
import { isWacz } from "./wacz/read.ts";

const FILE_ENDING = /\.(cdxj?|idx|summary|wacz|gz)$/i;

/** Of a URL whose name does not tell, a file is what answers a range request. */
async function isServer({ pathname }: URL, source: RandomAccess): Promise<boolean> {
  if (FILE_ENDING.test(pathname) || pathname.endsWith("/cdx")) return pathname.endsWith("/cdx");
  return source.size().then(
    () => false,
    () => true,
  );
}

/**
 * Opens an index for lookups, without loading it: a sorted CDXJ or CDX file, a WACZ, the summary of a ZipNum cluster
 * (`cluster.idx`, by its path or URL), or the URL of a CDX server. `options` are for a `URL`.
 *
 * ```ts
 * const index = await openIndex(new URL("https://example.com/indexes/cluster.idx"));
 * for await (const { url, offset } of index.lookup("*.example.com", { status: 200 })) console.log(url, offset);
 * ```
 */
export async function openIndex(given: SeekableSource, options: UrlSourceOptions = {}): Promise<Index> {
  const source = given instanceof URL ? urlSource(given, options) : toRandomAccess(given);
  if (given instanceof URL && (await isServer(given, source))) return cdxServer(given, options);
  const cached = cachedSource(source);
  if (await isWacz(cached)) return openArchive(source);
  const onlyShard = await summarizedFile(cached);
  const lines = await (onlyShard === undefined
    ? openSortedFile(source)
    : openBlocks(cached, await shardOpener(source, onlyShard)));
  if (lines.lacksSurtKeys)
    throw new WarcError(
      "bad-index",
      "the index's keys are not in SURT form; `warc-streams cdx --sort` makes one whose are",
    );
  return { lookup: (url, lookup) => lookUp((prefix, start) => entriesWith(lines, prefix, start), url, lookup) };
}
