import { sentUrl } from "../captures/urls/sent-url.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import type { Drop } from "../filters/index.ts";
import { readUint, utf8 } from "../platform/bytes.ts";
import { hashOf } from "../platform/hash.ts";
import type { Values } from "./command.ts";
import { print } from "./output.ts";
import type { RULE_FLAGS } from "./rule-flags.ts";
import { rulesIn } from "./rule-flags.ts";

/** A hash, which takes less memory than the URL. */
const numberOf = (url: string) => readUint(hashOf("sha1", utf8(url)), 0, 6);

/** The rules of `fetch`: they are asked about each URL before it is fetched, and about each capture after. */
export async function fetchRules(
  values: Values<typeof RULE_FLAGS>,
  shown: (url: string) => string,
  { retries = true } = {},
) {
  // The rules take longer to load than all the rest of the command.
  const rules = rulesIn(values) ? await import("./rules.ts") : undefined;
  const filter = rules?.filterFrom(values);
  /** URLs that the rules have counted, so that a capture or a retry of one is not counted again. */
  const counted = new Set<number>();
  const dropped = { before: 0, after: 0 };

  async function passes(url: string, when: keyof typeof dropped, drop: Drop | undefined): Promise<boolean> {
    if (drop) dropped[when]++;
    else if (when === "before" || retries) counted.add(numberOf(url));
    if (drop && (values.report || values["dry-run"]))
      await print(`${rules?.dropLine(drop).replace(/\S+?(?=:?(\s|$))/g, shown)}\n`);
    return !drop;
  }

  return {
    dropped,
    async acceptUrl(url: string): Promise<boolean> {
      return !filter || passes(shown(sentUrl(url)), "before", await filter.checkUrl(url));
    },
    async acceptCapture(records: WarcRecord[]): Promise<boolean> {
      const url = sentUrl(records[0].url ?? "");
      const isCounted = counted.has(numberOf(shown(url)));
      return (
        !filter ||
        passes(shown(url), "after", await filter.checkCapture(records, { checkedUrl: isCounted ? url : undefined }))
      );
    },
  };
}
