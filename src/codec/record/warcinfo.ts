import { SOFTWARE } from "../../platform/version.ts";
import { createRecord } from "./create.ts";
import type { WarcRecord } from "./record.ts";

/** What every warcinfo record of ours says. */
export const OWN_INFO = { software: SOFTWARE, format: "WARC File Format 1.1" };

export function createWarcinfo(filename?: string): WarcRecord {
  return createRecord({ type: "warcinfo", headers: { "WARC-Filename": filename }, fields: OWN_INFO });
}
