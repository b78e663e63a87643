// Pages of one site share most of their words, so a share of common words cannot tell a repeat from a short article.
// Here the wording must be the same throughout, and only a few fields such as tokens and times may differ.

import { readable } from "../captures/urls/normalize.ts";
import { hash64 } from "./hashes.ts";
import type { Page } from "./page.ts";
import { MONTH_NAME } from "./url-pattern.ts";

export interface Fingerprint {
  /** The page's words, with a gap for each run of fields. */
  wording: string[];
  /** Hashes of what stood in the gaps. */
  fields: Uint32Array;
}

/** Enough for a long date, an address and a few tokens. A table of figures differs in more. */
const DIFFERING_FIELDS = 12;
/** Later fields count as wording, which bounds a fingerprint's size. */
const MOST_FIELDS = 256;
/** How many words from "not found" the name of the missing thing may be. */
const NEAR = 8;

const GAP = "\0";
const WORD = /\0|[a-z\d](?:[\w.:/%+=@~-]*[a-z\d])?|[^\0-\xa0]+/gi;
const CALENDAR = new RegExp(
  `^(?:${MONTH_NAME}|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|[ap]m)$`,
  "i",
);
const TIME_UNIT = /^(?:ms$|s$|sec|millisec|min|hour|[年月日时時分秒])/i;
const LABEL = /^(?:id|token|ref|reference|incident|nonce|ticket|trace|session|code)$/i;
const MISSING = /^(?:found|find|exists?|results|matches|unavailable)$/i;
const NEGATION = /^(?:not?|t|cannot|nothing)$/i;
const PROSE_IN_SCRIPT = /(?<![a-z])[a-z]{2,20}(?: [a-z]{1,20}){4,}|[^\0-\xff]{8,}/gi;

/** Letters in an order that no language has. */
function looksRandom(word: string): boolean {
  if (word.length < 8 || !/^[a-z-]+$/i.test(word)) return false;
  const humps = word.match(/[a-z][A-Z]/g)?.length ?? 0;
  return humps * 6 >= word.length || /^[a-f-]+$|^[a-z]{20,}$|[b-df-hj-np-tv-xz]{6}/i.test(word);
}

function isField(words: string[], at: number): boolean {
  const word = words[at];
  const [before = "", after = ""] = [words[at - 1], words[at + 1]];
  if (word === GAP || LABEL.test(before) || (before === "is" && LABEL.test(words[at - 2] ?? ""))) return true;
  if (!/\d/.test(word)) return CALENDAR.test(word) ? /\d/.test(before + after) : looksRandom(word);
  const isQuantity = /^\d{1,4}(?:\.\d+)?$/.test(word) || (word.length < 5 && !word.includes(":"));
  // A price or a page number is content, unless it is part of a time.
  return !isQuantity || TIME_UNIT.test(after) || [before, after, words[at - 2] ?? ""].some((one) => CALENDAR.test(one));
}

/** Marks where the text repeats the address that was asked for. */
function markEchoes(text: string, { pathname, search }: URL): string {
  const echoes = [pathname + search, pathname].flatMap((echo) => [echo, readable(echo, decodeURIComponent)]);
  let marked = text;
  for (const echo of new Set(echoes)) {
    if (echo.length < 2) continue;
    marked = marked.replaceAll(echo, (_, at, whole) => (/\w/.test(whole[at + echo.length] ?? "") ? echo : GAP));
  }
  return marked;
}

/** Marks words of the address where the page says that it found nothing for them. */
function markMissing(words: string[], { pathname, search }: URL): void {
  const address = readable(pathname + search, decodeURIComponent).toLowerCase();
  const asked = new Set([...address.split(/[/?&=+ ]/), ...address.split(/[^a-z\d]/)]);
  const isNegated = (at: number) => words.slice(Math.max(at - 3, 0), at).some((word) => NEGATION.test(word));
  for (let at = 0; at < words.length; at++) {
    if (!MISSING.test(words[at]) || !isNegated(at)) continue;
    for (let near = Math.max(at - NEAR, 0); near <= at + NEAR && near < words.length; near++)
      if (asked.has(words[near].toLowerCase())) words[near] = GAP;
  }
}

export function fingerprintOf({ text, embedded, scripts }: Page, url: URL): Fingerprint {
  const words = markEchoes(text, url).match(WORD) ?? [];
  markMissing(words, url);
  const wording: string[] = [];
  const fields: number[] = [];
  for (let at = 0; at < words.length; at++) {
    if (fields.length >= MOST_FIELDS || !isField(words, at)) wording.push(words[at]);
    else {
      fields.push(hash64(words[at])[0]);
      if (wording.at(-1) !== GAP) wording.push(GAP);
    }
  }
  // A gallery's content is its picture, and that of a page which scripts build is in the scripts.
  const shown = embedded.filter((address) => !/captcha|challenge/i.test(address)).map((one) => one.split("?", 1)[0]);
  wording.push("\n", [...shown, ...(scripts.match(PROSE_IN_SCRIPT) ?? [])].join(" "));
  return { wording, fields: Uint32Array.from(fields) };
}

/** Whether two pages with the same wording differ in few enough fields. */
export function fieldsAgree(first: Uint32Array, second: Uint32Array): boolean {
  const missing = (from: Uint32Array, other: Uint32Array) => from.filter((field) => !other.includes(field)).length;
  return missing(first, second) <= DIFFERING_FIELDS && missing(second, first) <= DIFFERING_FIELDS;
}

/** A random token can happen to look like a word: whether `wording` is `known` with one word in or beside a gap. */
export function fillsGap(wording: string[], known: string[]): boolean {
  const surplus = wording.length - known.length;
  if (surplus < 0 || surplus > 2) return false;
  const at = known.findIndex((word, index) => word !== wording[index]);
  if (at < 0 || (known[at] !== GAP && known[at - 1] !== GAP)) return false;
  const blanked = wording.with(at, GAP).filter((word, index, all) => word !== GAP || all[index - 1] !== GAP);
  return blanked.length === known.length && blanked.every((word, index) => word === known[index]);
}
