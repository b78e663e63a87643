import { createGrep } from "../../content/index.ts";
import type { Records, WarcRecord } from "../../index.ts";
import type { JobContext } from "./job.ts";
import type { PassUpdate, Reporting } from "./pass.ts";
import { pass } from "./pass.ts";
import type { ArchiveAddress, Input } from "./sources.ts";

export interface SearchUpdate extends PassUpdate {
  /** The archive's key and the record's ordinal, for each page that has the text. */
  found: [string, number][];
  /** How many pages could not be decoded. */
  unread: number;
}

/** Finds the pages whose title or visible text has some text, in any letter case. */
export async function search(
  { input, text }: { input: Input; text: string },
  { signal, report }: JobContext<SearchUpdate>,
): Promise<void> {
  const found: SearchUpdate["found"] = [];
  let unread = 0;
  // A revisit is found through its original.
  const onUnreadable = (_: unknown, { type }: WarcRecord) => (unread += Number(type !== "revisit"));
  const linesIn = await createGrep(text, { fixed: true, ignoreCase: true, visible: true, maxLines: 1, onUnreadable });
  async function searchIn(records: Records, { key }: ArchiveAddress, reporting: Reporting): Promise<void> {
    let ordinal = 0;
    for await (const record of records) {
      const lines = await linesIn(record).catch(() => void unread++);
      if (lines?.length) found.push([key, ordinal]);
      record.release();
      ordinal++;
      reporting.ifDue();
    }
  }
  // Skimming, as the listing did, gives the same ordinals, and leaves pictures and video compressed.
  await pass(input, { signal, skim: true }, searchIn, (update) => {
    report({ ...update, found: found.splice(0), unread });
    unread = 0;
  });
}
