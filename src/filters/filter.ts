import type { Capture } from "../captures/capture.ts";
import { toCapture } from "../captures/capture.ts";
import { joinParts, normalizeUrl } from "../captures/urls/normalize.ts";
import { withoutUserInfo } from "../captures/urls/sent-url.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { notReadMessage } from "../content/reading.ts";
import { ignore } from "../io/async/iterate.ts";
import { isUndecodable, type WarcError } from "../io/errors.ts";
import { type Drop, invalid, type Rule, type Verdict } from "./rule.ts";
import { plannedTarget, storedTarget, type Target, type UrlInit } from "./target.ts";

/** Options for a `Filter`. */
export interface FilterOptions {
  /**
   * Is told of a body that a rule could not decode, or that was too large for it. Such a body passes that rule.
   * Default: a line through `console.warn`.
   */
  onUnreadable?: (error: WarcError, record: WarcRecord) => void;
}

/** Options for `Filter.checkCapture`. */
export interface CaptureCheckOptions {
  /** The URL that `checkUrl` let through before this fetch. A capture of it skips the rules for URLs. */
  checkedUrl?: string | URL;
}

/**
 * Some rules, asked together. Calls may overlap: they are answered one at a time, in the order they were made.
 *
 * ```ts
 * const filter = new Filter([uniqueUrls(), similarUrls(50)]);
 * if (!(await filter.checkUrl(url))) await fetch(url);
 * ```
 */
export class Filter {
  readonly #rules: readonly Rule[];
  readonly #onUnreadable: NonNullable<FilterOptions["onUnreadable"]>;
  readonly #reported = new WeakSet<Capture>();
  #turn: Promise<unknown> = Promise.resolve();

  /** The order of the rules decides only which of them a drop names. */
  constructor(rules: readonly Rule[], options: FilterOptions = {}) {
    if (!Array.isArray(rules) || rules.some((rule) => typeof rule !== "object" || !rule?.name))
      throw invalid("a filter takes an array of rules, such as [uniqueUrls(), dropStatic()]");
    this.#rules = [...rules];
    this.#onUnreadable =
      options.onUnreadable ?? ((error, record) => console.warn(notReadMessage(error, record, "checked")));
  }

  /** Asks about a URL before it is fetched. Undefined means that it passed, and has been counted. */
  checkUrl(url: UrlInit): Promise<Drop | undefined> {
    return this.#inTurn(() => this.#judge(plannedTarget(url)));
  }

  /** Asks about the records of one capture, in any order. Undefined means that it passed, and has been counted. */
  checkCapture(records: readonly WarcRecord[], { checkedUrl }: CaptureCheckOptions = {}): Promise<Drop | undefined> {
    return this.#inTurn(async () => {
      const capture = toCapture(
        records.some(({ stored }) => stored.complete)
          ? await Promise.all(records.map((record) => record.complete()))
          : records,
      );
      const target = await storedTarget(capture);
      const isChecked = checkedUrl !== undefined && target && joinParts(target.parts) === normalizeUrl(checkedUrl);
      return this.#judge(target, capture, isChecked);
    });
  }

  #inTurn(check: () => Promise<Drop | undefined>): Promise<Drop | undefined> {
    const answer = this.#turn.then(check);
    this.#turn = answer.catch(ignore);
    return answer;
  }

  async #judge(target: Target | undefined, capture?: Capture, isChecked = false): Promise<Drop | undefined> {
    if (target && this.#rules.some((rule) => rule.keeps?.(target))) return undefined;
    const counts: (() => unknown)[] = [];
    for (const rule of this.#rules) {
      const answer = target && !isChecked ? rule.checkUrl?.(target) : undefined;
      // Most answers are at hand, and awaiting those would take longer than finding them.
      const verdicts = [typeof answer === "object" ? await answer : answer];
      if (capture && rule.checkCapture) {
        const verdict = this.#inspect(rule, capture);
        verdicts.push(typeof verdict === "object" ? await verdict : verdict);
      }
      for (const verdict of verdicts) {
        if (typeof verdict === "function") counts.push(verdict);
        else if (verdict) return { rule: rule.name, reason: verdict, url: withoutUserInfo(target?.url ?? "") };
      }
    }
    for (const count of counts) {
      const done = count();
      if (typeof done === "object") await done;
    }
    return undefined;
  }

  #inspect(rule: Rule, capture: Capture): Verdict | Promise<Verdict> {
    const passIfUnreadable = (error: unknown) => {
      if (!isUndecodable(error)) throw error;
      if (!this.#reported.has(capture)) this.#onUnreadable(error, capture.main);
      this.#reported.add(capture);
      return undefined;
    };
    try {
      const verdict = rule.checkCapture?.(capture);
      return verdict instanceof Promise ? verdict.catch(passIfUnreadable) : verdict;
    } catch (error) {
      return passIfUnreadable(error);
    }
  }
}
