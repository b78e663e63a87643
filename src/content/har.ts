import { newRunId } from "../captures/run-stamp.ts";
import type { SecretOptions } from "../captures/secrets/redactor.ts";
import { checkSecretOptions, Redactor } from "../captures/secrets/redactor.ts";
import { sentUrl } from "../captures/urls/sent-url.ts";
import { toHeaders } from "../codec/http/head.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { createWarcinfo } from "../codec/record/warcinfo.ts";
import { toDate } from "../codec/warc/dates.ts";
import { responseOf } from "../fetch/given-exchange.ts";
import { toExchange } from "../fetch/over-fetch.ts";
import type { Hop } from "../fetch/redirects.ts";
import { isRedirect } from "../fetch/redirects.ts";
import { hasNoBody } from "../fetch/response.ts";
import type { Ending } from "../fetch/transport.ts";
import { linesOf } from "../fetch/upload.ts";
import { toStream } from "../io/async/to-stream.ts";
import { MemoryStore } from "../io/bodies/store.ts";
import { messageOf, WarcError } from "../io/errors.ts";
import type { Source } from "../io/sources/source.ts";
import { toByteString, utf8 } from "../platform/bytes.ts";
import type { HarEntry, Pair } from "./har-file.ts";
import { openHar } from "./har-file.ts";

/** Options for `readHar`. */
export interface HarOptions extends SecretOptions {
  /** Is told of an entry that gives no records, or only a truncated one, and why. `url` has its secrets replaced. */
  onIncomplete?: (url: string, reason: string) => void;
}

const PROTOCOLS: Record<string, string> = { "http/2": "h2", "http/2.0": "h2", "http/3": "h3", "http/3.0": "h3" };

/** Chrome joins repeated headers with line feeds. The names of HTTP/2's own, such as `:path`, are not valid and go. */
function headersIn(pairs: Pair[] = []): Headers {
  return toHeaders(
    pairs.flatMap(({ name, value = "" }) => `${value}`.split("\n").map((one) => toByteString(utf8(`${name}: ${one}`)))),
  );
}

type Content = string | Uint8Array | undefined;

function hopOf({ method, url, headers: pairs, postData }: HarEntry["request"], content: Content): Hop<Blob> {
  const headers = headersIn(pairs);
  const form = new URLSearchParams(postData?.params?.map(({ name, value = "" }) => [name, value]));
  if (postData?.mimeType && !headers.has("content-type")) headers.set("content-type", postData.mimeType);
  const body = content || postData ? new Blob([(content || `${form}`) as BlobPart]) : undefined;
  return { url: sentUrl(url), method: method.toUpperCase(), headers, body, redirected: false };
}

/** Browsers leave out a body that was a Blob, the files of a form, and bytes that are not UTF-8. */
function lacksUpload({ headers, body }: Hop<Blob>, content: Content, { bodySize = 0 }: HarEntry["request"]): boolean {
  const stated = Number(headers.get("content-length") ?? bodySize);
  if (!body?.size) return stated > 0;
  if (typeof content === "string" && content.includes("\ufffd")) return stated !== body.size;
  return /^multipart\//i.test(headers.get("content-type") ?? "") && stated > body.size;
}

async function recordsOf(
  entry: HarEntry,
  contents: { sent: Content; answered: Content },
  ending: Pick<Ending, "stamp" | "redactor">,
  tell: (reason: string) => void,
): Promise<WarcRecord[]> {
  const { content = {}, httpVersion = "", ...given } = entry.response;
  const hop = hopOf(entry.request, contents.sent);
  const isUploadMissing = lacksUpload(hop, contents.sent, entry.request);
  if (isUploadMissing)
    tell("the file lacks the true body of its request, so that is stored as truncated and matches none");
  const body = contents.answered ?? "";
  const headers = headersIn(given.headers);
  if (content.mimeType && body.length && !headers.has("content-type")) headers.set("content-type", content.mimeType);
  // The browser showed what it had in its cache, and whoever replays has none.
  const isFromCache = given.status === 304 && body.length > 0;
  if (isFromCache) for (const name of ["if-none-match", "if-modified-since"]) hop.headers.delete(name);
  const head = isFromCache ? { status: 200, statusText: "OK" } : given;
  const statedSize = Math.max(Number(content.size) || 0, Number(headers.get("content-length")) || 0);
  const isKnownEmpty = content.size === 0 || headers.get("content-length") === "0";
  const needsBody = !hasNoBody(hop.method, head.status) && !isRedirect({ ...head, headers });
  const isMissing = needsBody && !body.length && (statedSize > 0 || (contents.answered === undefined && !isKnownEmpty));
  if (isMissing) tell("the file lacks its body, so it is stored as truncated");

  const response = responseOf({ ...head, headers, body }, hop);
  const version = httpVersion.toLowerCase();
  const protocols = /^(http\/\d(\.\d)?|h[23])$/.test(version) ? [PROTOCOLS[version] ?? version] : [];
  const exchange = toExchange(
    hop,
    response,
    { protocols, lines: linesOf(hop.headers) },
    toDate(entry.startedDateTime),
    {},
  );
  const bytes = typeof body === "string" ? utf8(body) : body;
  const records = await exchange.records({
    ...ending,
    callSecrets: {},
    body: new MemoryStore(bytes),
    truncated: isMissing ? "unspecified" : undefined,
  });
  const address = /^\[?([\da-f]*[.:][\da-f.:]+)\]?$/i.exec(entry.serverIPAddress ?? "")?.[1];
  const fields = { "WARC-IP-Address": address, "WARC-Inferred": isFromCache ? "cache" : undefined };
  return records.map((record) => {
    if (record.type === "request")
      return isUploadMissing ? record.with({ headers: { "WARC-Truncated": "unspecified" } }) : record;
    return address || isFromCache ? record.with({ headers: fields }) : record;
  });
}

export async function* harRecords(source: Source, options: HarOptions): AsyncGenerator<WarcRecord> {
  const { entries, contentOf } = await openHar(source);
  /** By its target, the body that a 307 or 308 has the browser send again. Playwright saves it only the first time. */
  const resent = new Map<string | undefined, Content>();
  async function contentsOf({ request, response }: HarEntry) {
    const sent = (await contentOf(request.postData)) || resent.get(request.url);
    resent.delete(request.url);
    if (response.status === 307 || response.status === 308) resent.set(response.redirectURL, sent);
    return { sent, answered: await contentOf(response.content) };
  }
  const [redactor, run] = [new Redactor(options), newRunId()];
  const timeOf = (at: number) => Date.parse(entries[at]?.startedDateTime) || 0;
  yield createWarcinfo();
  for (const [call, at] of [...entries.keys()].sort((a, b) => timeOf(a) - timeOf(b)).entries()) {
    const entry = entries[at];
    const url = `${entry?.request?.url}`;
    const tell = (reason: string) => options.onIncomplete?.(redactor.url(url), reason);
    // Such URLs hold their own content.
    if (/^(data|blob|about):/.test(url)) continue;
    try {
      if (!entry?.request?.url || !entry.request.method) throw new Error("it has no request");
      if (!/^https?:/i.test(url)) tell("it is not HTTP, so it is left out");
      else if (!(entry.response?.status >= 200)) tell("it has no response, so it is left out");
      else yield* await recordsOf(entry, await contentsOf(entry), { redactor, stamp: { run, call, hop: 0 } }, tell);
    } catch (cause) {
      throw new WarcError("not-archive", `entry ${at + 1} of the HAR file cannot be read: ${messageOf(cause)}`, {
        cause,
      });
    }
  }
}

/**
 * The requests and responses of a HAR file of up to 500 MiB, or of Playwright's ZIP of one, as linked records that
 * replay, in order of time. Secrets are replaced as in any capture.
 *
 * ```ts
 * await readHar(file).pipeTo(writer.writable);
 * ```
 */
export function readHar(source: Source, options: HarOptions = {}): ReadableStream<WarcRecord> {
  checkSecretOptions(options);
  return toStream(harRecords(source, options));
}
