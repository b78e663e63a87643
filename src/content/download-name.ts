import { parse } from "content-disposition";
import mime from "mime";
import { mimeTypeOf } from "../captures/capture.ts";
import { parseUrl, readable } from "../captures/urls/normalize.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { safeName, stemAndEnding } from "./file-names.ts";

/** The endings of programs that make a page, which say nothing of what they sent. */
const SCRIPT_ENDING = /^\.(php\d?|aspx?|ashx|jsp|cgi|cfm|do|action|pl)$/i;

/**
 * A name to save a record's body under: that of `Content-Disposition`, or else the end of its URL, decoded and with the
 * ending of its MIME type. It is safe on every common file system.
 */
export function fileNameOf(record: WarcRecord): string {
  const given = parse(record.http?.headers.get("content-disposition") ?? "").parameters.filename?.replace(
    /^.*[\\/]/s,
    "",
  );
  const url = parseUrl(record.url ?? "");
  const last = readable(url?.pathname.split("/").findLast(Boolean) ?? "", decodeURIComponent);
  const [stem, ending] = stemAndEnding(given || last || `${url?.hostname || record.type}.`);
  const type = mimeTypeOf(record) ?? "";
  // Servers call many things just bytes or text, and then the name knows better.
  const isVague = /^(application\/octet-stream|text\/plain)$/.test(type) && !SCRIPT_ENDING.test(ending);
  const usual = mime.getExtension(type) ?? /\+(json|xml)$|\/(?:x-)?(json)/.exec(type)?.slice(1).find(Boolean);
  if (!usual || (ending && (given || isVague || mime.getExtension(mime.getType(ending) ?? "") === usual)))
    return safeName(stem.replace(/\.$/, "") + ending);
  return safeName(`${stem.replace(/\.$/, "")}${SCRIPT_ENDING.test(ending) ? "" : ending}.${usual}`);
}
