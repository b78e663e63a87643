import { ignore } from "../../io/async/iterate.ts";
import { messageOf, quote, WarcError } from "../../io/errors.ts";
import { lineBatches } from "../../io/sources/lines.ts";
import type { RandomAccess } from "../../io/sources/source.ts";
import { lazy } from "../../platform/lazy.ts";

/** A shard's places, from the `.loc` file in which each line has its name and then its places, with tabs between. */
async function readLocations(source: RandomAccess): Promise<Map<string, string[]>> {
  const locations = new Map<string, string[]>();
  for await (const lines of lineBatches(source.chunks(0)))
    for (const [name, ...places] of lines.map((line) => line.trim().split("\t"))) locations.set(name, places);
  return locations;
}

/** Finds the shards of a summary: where the `.loc` file of its name says, or else beside it. */
export async function shardOpener(
  summary: RandomAccess,
  onlyShard: string,
): Promise<(name?: string) => Promise<RandomAccess>> {
  const folder = await summary.folder?.();
  if (!folder)
    throw new WarcError("invalid-argument", "this index is a summary of other files; open it by its path or URL");
  const locations = lazy(() =>
    folder
      .open(`${folder.ownName.replace(/\.\w+$/, "")}.loc`)
      .then(readLocations)
      .catch(ignore),
  );
  const opened = new Map<string, RandomAccess>();

  const open = async (name: string): Promise<RandomAccess> => {
    let failure: unknown;
    // Some tools leave the ending out of the summary.
    const near = /\.gz$/.test(name) ? [name] : [`${name}.gz`, `${name}.cdx.gz`, name];
    // A summary of one file names it as it was given to its maker, folder and all.
    for (const place of (await locations())?.get(name) ?? [...near, name.replace(/^.*\//, "")]) {
      try {
        const source = await folder.open(place);
        await source.size();
        return source;
      } catch (error) {
        failure ??= error;
      }
    }
    throw new WarcError(
      "bad-index",
      `the index's shard ${quote(name)} cannot be opened: ${messageOf(failure ?? "it has no place")}`,
      { cause: failure },
    );
  };
  return async (name = onlyShard) => {
    const source = opened.get(name) ?? (await open(name));
    opened.set(name, source);
    return source;
  };
}
