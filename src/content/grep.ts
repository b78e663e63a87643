import { hasContent, mimeTypeOf } from "../captures/capture.ts";
import { isPartialContent } from "../codec/http/head.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { decodeText } from "../io/bodies/text.ts";
import { messageOf, quote, WarcError } from "../io/errors.ts";
import { find, toByteString, utf8 } from "../platform/bytes.ts";
import type { Stage } from "../stages/stage.ts";
import { stage } from "../stages/stage.ts";
import type { ContentOptions, Reader } from "./reading.ts";
import { readEach, readOrTell } from "./reading.ts";
import { mayBePage, visibleText } from "./text.ts";

/** Options for `grepRecords`. */
export interface GrepOptions extends ContentOptions {
  /** Upper and lower case are alike. */
  ignoreCase?: boolean;
  /** The pattern is plain text, not a regular expression. */
  fixed?: boolean;
  /** Searches the title and the visible text of pages, in place of the source of every body. */
  visible?: boolean;
  /** The most lines for one record. Default: all. */
  maxLines?: number;
}

/** A body that has the pattern. */
export interface GrepMatch {
  /** Its URL. */
  url: string;
  /** Where its record starts. */
  offset: number | undefined;
  /** The lines that match, without their line endings. */
  lines: string[];
}

interface Search {
  /** Every match holds this text. */
  required: string;
  /** Whether a line that has `required` is a match. Undefined if each is. */
  test?: (line: string) => boolean;
}

const SPECIAL = /[\\^$.*+?()[\]{}|]/g;
const MEDIA = /^(image(?!\/svg)|audio|video|font)\//;

/** The longest plain text outside brackets that a pattern with no alternatives or flags there must match. */
function requiredText(pattern: string): string {
  if (/\(\?[a-z-]|\\[QE]|\[\^?\]|\[:/i.test(pattern)) return "";
  const tokens = pattern.match(/\\[pPx]\{.*?\}|\\x..|\\[pP].|\\\d+|\\.|\[(?:\\.|[^\\\]])*\]|\{[\d,]+\}|./gsu) ?? [];
  let [longest, run, depth] = ["", "", 0];
  for (const [at, token] of tokens.entries()) {
    depth += Number(token === "(") - Number(token === ")");
    if (token === "|" && !depth) return "";
    const plain = /^(?:\\([^\w])|([^\\^$.*+?()[\]{}|]))$/su.exec(token);
    run = plain && !depth && !/^[*?{]/.test(tokens[at + 1] ?? "") ? run + (plain[1] ?? plain[2]) : "";
    if (run.length > longest.length) longest = run;
  }
  return longest;
}

/** RE2 takes linear time, whatever the pattern. It is slow to load and to run, so plain text does without it. */
async function compile(pattern: string, { fixed, ignoreCase }: GrepOptions): Promise<Search> {
  if (typeof pattern !== "string")
    throw new WarcError("invalid-argument", "a pattern is a string in RE2 syntax, not a RegExp");
  if (/[\r\n]/.test(pattern))
    throw new WarcError("invalid-argument", "a pattern is matched in one line, so it cannot have a line break");
  if (fixed || !pattern.match(SPECIAL)) return { required: pattern };
  const { RE2JS } = await import("re2js");
  try {
    const regex = RE2JS.compile(pattern, ignoreCase ? RE2JS.CASE_INSENSITIVE : 0);
    return { required: requiredText(pattern), test: (line) => regex.test(line) };
  } catch (error) {
    throw new WarcError(
      "invalid-argument",
      `${quote(pattern)} is not a regular expression in RE2 syntax: ${messageOf(error)}`,
    );
  }
}

/** Most bodies lack the text, and their bytes can show that: every charset but UTF-16 spells ASCII alike. */
function byteTest(required: string, ignoreCase = false): (bytes: Uint8Array, contentType: string) => boolean {
  const ascii = required.match(/[ -~]+/g)?.reduce((a, b) => (b.length > a.length ? b : a)) ?? "";
  const [needle, folded] = [utf8(ascii), new RegExp(ascii.replace(SPECIAL, "\\$&"), "i")];
  return (bytes, contentType) =>
    !ascii ||
    bytes[0] >= 0xfe ||
    bytes.subarray(0, 4).includes(0) ||
    /utf-?16|unicode|ucs/i.test(contentType) ||
    (ignoreCase ? folded.test(toByteString(bytes)) : find(bytes, needle) >= 0);
}

export async function grepReader(pattern: string, options: GrepOptions): Promise<Reader<GrepMatch>> {
  const { ignoreCase, visible, maxLines = Infinity } = options;
  const { required, test } = await compile(pattern, options);
  const mayMatch = byteTest(required, ignoreCase);
  const finder = new RegExp(required.replace(SPECIAL, "\\$&"), ignoreCase ? "giu" : "g");

  function linesIn(text: string): string[] {
    const lines: string[] = [];
    finder.lastIndex = 0;
    for (
      let found = finder.exec(text);
      found && found.index < text.length && lines.length < maxLines;
      found = finder.exec(text)
    ) {
      const start = found.index && text.lastIndexOf("\n", found.index - 1) + 1;
      const end = text.indexOf("\n", found.index) + 1 || text.length + 1;
      const line = text.slice(start, text[end - 2] === "\r" ? end - 2 : end - 1);
      // Copied, since a part of a string keeps all of it alive.
      if (test?.(line) !== false) lines.push(structuredClone(line));
      finder.lastIndex = end;
    }
    return lines;
  }

  async function textOf(record: WarcRecord): Promise<string> {
    if (visible) {
      const page = await visibleText(record);
      return page ? `${page.title}\n${page.text}` : "";
    }
    const { body } = record;
    const [bytes, contentType = ""] = [body.held() ?? (await body.bytes()), body.contentType()];
    return mayMatch(bytes, contentType) ? decodeText(bytes, { contentType }) : "";
  }

  return {
    wants: (record) =>
      visible
        ? mayBePage(record)
        : hasContent(record) && !MEDIA.test(mimeTypeOf(record) ?? "") && !isPartialContent(record.http),
    async read(record) {
      const lines = linesIn(await textOf(record));
      return lines.length ? { url: record.url ?? "", offset: record.offset, lines } : undefined;
    },
  };
}

/**
 * A stage from records to the lines of their bodies that match a pattern in RE2 syntax. Each body is decoded, and read
 * in its own charset. Pictures, sound, video and fonts are passed over.
 *
 * ```ts
 * for await (const { url, lines } of readWarc(file).pipeThrough(grepRecords("price: \\d+"))) console.log(url, lines);
 * ```
 */
export function grepRecords(pattern: string, options: GrepOptions = {}): Stage<WarcRecord, GrepMatch> {
  return stage(async function* (records) {
    yield* readEach(records, await grepReader(pattern, options), options);
  });
}

/**
 * The search of `grepRecords` as a function, which gives the matching lines of one record.
 *
 * ```ts
 * const linesIn = await createGrep("tide", { ignoreCase: true, visible: true });
 * ```
 */
export async function createGrep(
  pattern: string,
  options: GrepOptions = {},
): Promise<(record: WarcRecord) => Promise<string[]>> {
  const reader = await grepReader(pattern, options);
  return async (record) => (reader.wants(record) && (await readOrTell(reader, record, options))?.lines) || [];
}
