import type { Verification } from "../../index.ts";
import type { Description, Head } from "../worker/records.ts";
import { element } from "./dom.ts";
import { counted, sentence, visible } from "./format.ts";

/** A head may have thousands of fields, or one of a megabyte; laying that out would stall the page. */
const FIELDS_SHOWN = 300;
const VALUE_SHOWN = 4096;

export const shortened = (text: string): string =>
  visible(text.length > VALUE_SHOWN ? `${text.slice(0, VALUE_SHOWN)}… (${counted(text.length, "character")})` : text);

export function headSection(title: string, head: Head | undefined): HTMLElement[] {
  if (!head) return [];
  const { line, fields } = head;
  const pairs = fields
    .slice(0, FIELDS_SHOWN)
    .flatMap(([name, value]) => [element("dt", "", shortened(name)), element("dd", "", shortened(value))]);
  const rest = fields.length > FIELDS_SHOWN && `and ${counted(fields.length - FIELDS_SHOWN, "more field")}`;
  return [
    element("h3", "", title),
    element("p", "", shortened(line)),
    element("dl", "", ...pairs),
    element("p", "muted", rest),
  ];
}

export function httpTitle({ http }: Description): string {
  return /^HTTP\//i.test(http?.line ?? "") ? "HTTP response" : "HTTP request";
}

/** One line for the two digests, and one for each thing that is wrong. */
export function verdicts({ block, payload, problems }: Verification): HTMLElement[] {
  const digests = Object.entries({ Block: block, Payload: payload });
  const marks = digests.map(([name, { result, reason = "" }]) => {
    const [tone, mark] = { passed: ["good", "✓"], failed: ["bad", "✗"], unchecked: ["muted", "–"] }[result];
    return Object.assign(element("span", tone, `${mark} ${name} digest ${result}`), { title: reason });
  });
  const failures = digests.filter(([, { result }]) => result === "failed");
  return [
    element("p", "", ...marks),
    ...failures.map(([name, { reason }]) => element("p", "bad", shortened(`${name} digest: ${reason}.`))),
    ...problems
      .slice(0, FIELDS_SHOWN)
      .map(({ severity, message }) =>
        element("p", severity === "error" ? "bad" : "quirk", shortened(sentence(message))),
      ),
  ];
}
