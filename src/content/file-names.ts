// Names for bodies that are safe on every common file system, whatever their URL.

import { isHtmlType, mimeTypeOf } from "../captures/capture.ts";
import { parseUrl, readable } from "../captures/urls/normalize.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { toHex } from "../codec/warc/digest.ts";
import { utf8 } from "../platform/bytes.ts";
import { hashOf } from "../platform/hash.ts";

/** Bytes in one name. Systems allow 255, and a number may be added. */
const LONGEST_NAME = 200;
/** Bytes in the folders of one path. */
const LONGEST_FOLDERS = 600;
/** Windows has devices of these names, whatever the ending. */
const DEVICE = /^(con(in\$|out\$)?|prn|aux|nul|(com|lpt)[\d¹²³]) *(\.|$)/i;
/** What a file system refuses or a terminal acts on; a first dot, which hides a file; and an end that Windows drops. */
const UNSAFE = /[\0-\x1f\x7f-\x9f<>:"/\\|?*\p{Cf}\p{Cn}\p{Zl}\p{Zp}]|^\.|[. ]$/gu;

const percentEncoded = (text: string) => toHex(utf8(text)).toUpperCase().replace(/../g, "%$&");
const shortHash = (text: string) => toHex(hashOf("sha1", utf8(text))).slice(0, 8);

export function stemAndEnding(name: string): [string, string] {
  const ending = /(?<=.)(\.tar)?\.[a-z\d]{1,8}$/i.exec(name)?.[0] ?? "";
  return [name.slice(0, name.length - ending.length), ending];
}

/** Any text as the name of one file or folder. */
export function safeName(text: string): string {
  const name = (DEVICE.test(text) ? `_${text}` : text || "_").normalize().replace(UNSAFE, percentEncoded);
  if (utf8(name).length <= LONGEST_NAME) return name;
  const [stem, ending] = stemAndEnding(name);
  const start = new TextDecoder().decode(utf8(stem).subarray(0, LONGEST_NAME - 24), { stream: true });
  return `${start}~${shortHash(name)}${ending}`;
}

/**
 * The folders and the name for a record's body: its host, then its path, with any query before the ending. Each step
 * is safe on every common file system, but two URLs may have the same.
 */
export function filePathOf(record: WarcRecord): string[] {
  const url = parseUrl(record.url ?? "");
  const host = url?.host.replace(/:(?=\d+$)/, "_") || url?.protocol.slice(0, -1) || "_";
  const folders = (url?.pathname ?? record.url ?? "").split("/").map((step) => readable(step, decodeURIComponent));
  const name = folders.pop() || (isHtmlType(mimeTypeOf(record) ?? "text/html") ? "index.html" : "index");
  const [stem, ending] = stemAndEnding(name);
  const query = url?.search ? `@${readable(url.search.slice(1))}` : "";
  const steps = [host, ...folders.filter(Boolean)].map(safeName);
  let size = 0;
  const fitting = steps.filter((step) => {
    size += utf8(step).length + 1;
    return size <= LONGEST_FOLDERS;
  });
  if (fitting.length < steps.length) fitting.push(`~${shortHash(steps.join("/"))}`);
  return [...fitting, safeName(stem + query + ending)];
}
