import type { Collection } from "../collection.ts";
import { JobRunner } from "../job-runner.ts";
import { parseUrl } from "../rows/keys.ts";
import { isRevisit } from "../rows/links.ts";
import { messageOf } from "../worker/job.ts";
import type { Content, Description } from "../worker/records.ts";
import type { Ways } from "./detail.ts";
import { button, element } from "./dom.ts";
import { formatCount, formatDate, formatSize, sentence, toneOf, visible } from "./format.ts";
import { shortened, verdicts } from "./heads.ts";

/** A record, read again for showing. */
export interface OpenRecord {
  collection: Collection;
  row: number;
  description: Description;
  /** The row that holds the body: another for a revisit, and none if its original is missing. */
  bodyRow?: number;
  content?: Content;
  /** The request of a response, or the response of a request. */
  partner?: number;
}

/** Hashing more than this would hold up the next record, so it gets a worker of its own. */
const QUICK_HASH = 1024 * 1024;

/** Fills `target` with the outcome of the digest and field checks. */
export async function showChecks({ collection, row }: OpenRecord, target: HTMLElement, signal: AbortSignal) {
  const { store, reader } = collection;
  const run = store.numbers.size.get(row) > QUICK_HASH ? new JobRunner().runLast : reader.run.bind(reader);
  try {
    target.replaceChildren(...verdicts(await run("verify", store.place(row), signal)));
  } catch (error) {
    if (!signal.aborted) target.replaceChildren(element("p", "bad", `The check failed: ${messageOf(error)}.`));
  }
}

export function summaryOf(
  open: OpenRecord,
  checks: HTMLElement,
  { goTo, follow }: Pick<Ways, "goTo" | "follow">,
): HTMLElement {
  const { collection, row, description, bodyRow, partner, content } = open;
  const { store } = collection;
  const { facets, numbers } = store;
  const { archive, offset, length, ordinal } = store.place(row);
  const dateOf = (one: number) => numbers.time.get(one) > 0 && `${formatDate(numbers.time.get(one) / 1000)} UTC`;
  const fact = (text: string | false, tone = "") => text && element("span", tone, visible(text));
  const status = facets.status.get(row);
  const where = length ? `offset ${formatCount(offset)}` : `record ${formatCount(ordinal + 1)}`;
  const partnerLink =
    partner !== undefined && button("link", `Linked ${facets.type.get(partner)}`, () => goTo(partner));
  const target =
    description.location && (parseUrl(description.location, description.url)?.href ?? description.location);
  const original =
    bodyRow === undefined
      ? element("p", "warn", "This is a revisit, and its original is not in the open files.")
      : element(
          "p",
          "",
          `A revisit: the body is the original's, of ${dateOf(bodyRow) || "no date"}.`,
          button("link", "Go to the original", () => goTo(bodyRow)),
        );
  return element(
    "div",
    "summary",
    element("h2", "", shortened(description.url ?? (store.url(row) || `${facets.type.get(row)} record`))),
    element(
      "p",
      "",
      fact(facets.type.get(row)),
      fact(status, toneOf(status)),
      fact(facets.mime.get(row).replace("(none)", "")),
      fact(formatSize(numbers.size.get(row))),
      fact(dateOf(row)),
    ),
    element("p", "where", fact(`${archive.name}, ${where}`, "muted"), partnerLink),
    checks,
    isRevisit(store, row) && original,
    target &&
      element(
        "p",
        "",
        button("link", `Redirects to ${shortened(target)}`, () => follow(target, row)),
      ),
    content?.gap &&
      element("p", "warn", shortened(sentence(bodyRow === row ? content.gap : `in the original, ${content.gap}`))),
    ...description.warnings.map(({ message, isHarmless }) =>
      element("p", isHarmless ? "quirk" : "warn", shortened(sentence(message))),
    ),
  );
}
