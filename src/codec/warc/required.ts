import type { FieldList } from "./field-list.ts";

const REQUIRED_BY_TYPE: Record<string, string[]> = {
  response: ["WARC-Target-URI"],
  request: ["WARC-Target-URI"],
  resource: ["WARC-Target-URI"],
  conversion: ["WARC-Target-URI"],
  revisit: ["WARC-Target-URI", "WARC-Profile"],
  continuation: ["WARC-Target-URI", "WARC-Segment-Number", "WARC-Segment-Origin-ID"],
};

/** The fields that the standard requires of this type of record, and that it lacks. */
export function missingFields(fields: { get(name: string): string | undefined }): string[] {
  const type = fields.get("WARC-Type")?.toLowerCase() ?? "";
  const required = Object.hasOwn(REQUIRED_BY_TYPE, type) ? REQUIRED_BY_TYPE[type] : [];
  return ["WARC-Type", "WARC-Record-ID", "WARC-Date", ...required].filter((name) => !fields.get(name));
}

/** The `WARC-Profile` of a revisit whose payload equals an earlier one. */
export const IDENTICAL_PAYLOAD = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest";
/** The `WARC-Profile` of a revisit that the server answered with 304. */
export const NOT_MODIFIED = "http://netpreserve.org/warc/1.1/revisit/server-not-modified";

/** The standard asks for this on a revisit of an identical payload whose block is only the HTTP head. */
export function markPayloadLeftOut(revisit: FieldList): void {
  if (revisit.get("WARC-Profile")?.includes("identical-payload")) revisit.setDefault("WARC-Truncated", "length");
}
