import { quote, WarcError } from "../../io/errors.ts";
import { parseDate, toWarcDate } from "./dates.ts";
import type { FieldList } from "./field-list.ts";
import { missingFields } from "./required.ts";
import type { RecordHeader } from "./stored.ts";
import { withoutBrackets } from "./stored.ts";

/** A departure from the standard in a record's header. */
export interface FieldProblem {
  /** The field at fault. */
  readonly field: string;
  /** "error": the record cannot be identified, dated or placed. "warning": readers cope with it. */
  readonly severity: "error" | "warning";
  /** What is wrong. */
  readonly message: string;
}

interface Rule {
  /** The types that may have the field. Default: all. */
  types?: string[];
  form?: RegExp;
}

const CAPTURES = ["response", "request", "resource", "metadata", "revisit"];
const WITH_PAYLOAD = ["response", "request", "resource", "revisit", "conversion", "continuation"];
export const RECORD_TYPES = ["warcinfo", "metadata", ...WITH_PAYLOAD];
const KNOWN_TYPES = [...WITH_PAYLOAD, "metadata", "warcinfo"];
const ID = /^<[a-z][a-z\d+.-]*:[^\s<>]+>$/i;
const URI = /^<?[a-z][a-z\d+.-]*:[^\0- \x7f]*$/i;
const DATE = /^\d{4}(-\d\d(-\d\d(T\d\d:\d\d(:\d\d(\.\d{1,9})?)?Z)?)?)?$/;
const DATE_1_0 = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/;
const NUMBER = /^\d+$/;
const IP_ADDRESS = /^(\d{1,3}(\.\d{1,3}){3}|[\da-f]*:[\da-f:.]+)$/i;
const EXAMPLES = new Map<RegExp | undefined, string>([
  [ID, "a URI such as urn:uuid:…"],
  [URI, "a URI with its scheme, such as https://example.com/"],
  [NUMBER, "a whole number"],
  [IP_ADDRESS, "an IP address"],
]);

const RULES = new Map<string, Rule>(
  Object.entries({
    "warc-type": {},
    "warc-record-id": { form: ID },
    "warc-date": { form: DATE },
    "content-length": {},
    "content-type": {},
    "warc-block-digest": {},
    "warc-truncated": {},
    "warc-target-uri": { types: [...WITH_PAYLOAD, "metadata"], form: URI },
    "warc-payload-digest": { types: [...WITH_PAYLOAD, "metadata"] },
    "warc-identified-payload-type": { types: WITH_PAYLOAD },
    "warc-concurrent-to": { types: CAPTURES, form: ID },
    "warc-ip-address": { types: CAPTURES, form: IP_ADDRESS },
    "warc-refers-to": { types: ["metadata", "revisit", "conversion"], form: ID },
    "warc-refers-to-target-uri": { types: ["revisit"], form: URI },
    "warc-refers-to-date": { types: ["revisit"], form: DATE },
    "warc-warcinfo-id": { types: [...WITH_PAYLOAD, "metadata"], form: ID },
    "warc-filename": { types: ["warcinfo"] },
    "warc-profile": { form: URI },
    "warc-segment-number": { form: NUMBER },
    "warc-segment-origin-id": { types: ["continuation"], form: ID },
    "warc-segment-total-length": { types: ["continuation"], form: NUMBER },
  }),
);

function isAllowed({ types }: Rule, type: string): boolean {
  return !types || types.includes(type) || !KNOWN_TYPES.includes(type);
}

const isBrokenHttpUrl = (value: string) => /^https?:/i.test(value) && !URL.canParse(value);

/** The value in the standard's form, where there is only one thing that it can mean. */
function standardized(value: string, form: RegExp | undefined): string {
  if (form === ID) return `<${withoutBrackets(value)}>`;
  if (form === URI) return withoutBrackets(value).replace(/[ \t]/g, encodeURIComponent);
  return form === DATE ? toWarcDate(value) : value;
}

/** Puts the named fields of a header that is being written into the standard's form, or refuses them. */
export function enforceRules(fields: FieldList, names: Iterable<string>): void {
  const type = fields.get("WARC-Type")?.toLowerCase() ?? "";
  for (const name of names) {
    const key = name.toLowerCase();
    const rule = RULES.get(key);
    const given = rule ? fields.getAll(key) : [];
    if (!rule || !given.length) continue;
    const refuse = (reason: string) => new WarcError("invalid-field", `${name} ${reason}`);
    if (!isAllowed(rule, type)) throw refuse(`is not allowed in a ${type} record`);
    if (given.length > 1 && key !== "warc-concurrent-to") throw refuse("may not be repeated");
    const values = given.map((value) => standardized(value, rule.form));
    const odd = values.findIndex((value) => rule.form?.test(value) === false || isBrokenHttpUrl(value));
    if (odd >= 0) throw refuse(`takes ${EXAMPLES.get(rule.form)}, not ${quote(given[odd])}`);
    if (values.some((value, index) => value !== given[index])) fields.setBytes(name, values);
  }
}

export function checkFields(record: RecordHeader): FieldProblem[] {
  const { headers, type } = record;
  const problems: FieldProblem[] = [];
  const report = (field: string, message: string, isError = false) => {
    problems.push({ field, severity: isError ? "error" : "warning", message: `${field} ${message}` });
  };
  // A revisit is resolved by whatever it has.
  for (const field of missingFields(headers)) report(field, "is missing", field !== "WARC-Profile");

  const seen = new Set<string>();
  for (const [field, value] of headers) {
    const key = field.toLowerCase();
    const rule = RULES.get(key);
    if (!rule) continue;
    if (seen.has(key) && key !== "warc-concurrent-to") report(field, "is repeated");
    seen.add(key);
    if (!isAllowed(rule, type)) report(field, `is not allowed in a ${type} record`);
    const form = key === "warc-date" && record.version === "1.0" ? DATE_1_0 : rule.form;
    const unreadable = key === "warc-date" && Number.isNaN(parseDate(value).getTime());
    if (unreadable || (form && !form.test(value)))
      report(field, `is not in the standard form: ${quote(value)}`, unreadable);
  }
  if (
    type === "revisit" &&
    !seen.has("warc-payload-digest") &&
    headers.get("warc-profile")?.includes("identical-payload")
  ) {
    report("WARC-Payload-Digest", "is missing from a revisit of an identical payload");
  }
  return problems;
}
