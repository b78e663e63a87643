import { join } from "node:path";
import { methodOf, toCapture } from "../../captures/capture.ts";
import { runStampOf } from "../../captures/run-stamp.ts";
import { timestampOf } from "../../codec/warc/dates.ts";
import { SEPARATOR } from "../../codec/warc/separator.ts";
import type { ArchiveCache } from "../../fetch/call.ts";
import type { CaptureOptions } from "../../fetch/capture-options.ts";
import type { FetchMissingOptions } from "../../fetch/replay/fetch-missing.ts";
import { FetchMissing } from "../../fetch/replay/fetch-missing.ts";
import { ignore } from "../../io/async/iterate.ts";
import { bothNames, OPEN } from "../files/archive-paths.ts";
import { openMovingFile } from "../files/open-file.ts";
import type { ArchivePlace } from "./batch-writer.ts";
import { openArchive } from "./open-archive.ts";

/** Opens what is at `location` already, for a writer in `directory` that fetches only what is missing. */
export async function openCache(
  directory: string,
  location: string,
  options: FetchMissingOptions & CaptureOptions,
): Promise<ArchiveCache> {
  // Damage was reported when the files were opened for writing, or is for `check` to find. What it lost is fetched again.
  const archive = await openArchive(location, { recover: true, onDamage: ignore, spool: options.spool });
  return {
    fetchMissing: new FetchMissing(archive, options),
    async locate(records, appended) {
      const { response, request } = toCapture(records);
      const places = appended as ArchivePlace[] | undefined;
      if (!response || !places) return undefined;
      const place = places[records.indexOf(response)];
      const { offset, length, filename } = places[places.length - 1];
      // The file as far as this capture goes, opened only if that is asked for again.
      const open = () =>
        openMovingFile(bothNames(join(directory, filename) + OPEN), offset + length + SEPARATOR.length);
      const source = { size: () => open().size(), chunks: (start: number, end?: number) => open().chunks(start, end) };
      const method = methodOf(request);
      const { url = "", id } = response;
      const entry = { key: "", timestamp: timestampOf(response), url, status: response.http?.status, ...place, method };
      // Cloned, since a part of a string keeps all of it alive.
      return {
        id: structuredClone(id),
        stamp: runStampOf(response),
        located: { entry: structuredClone(entry), file: { name: filename, source, isOpen: true }, knowsMethods: true },
      };
    },
  };
}
