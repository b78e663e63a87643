// HAR 1.2, as browsers' developer tools and Playwright save it.

import { uncompressed } from "../archive/cdx/read.ts";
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
import { collectChunks } from "../io/bodies/body.ts";
import { MemoryStore } from "../io/bodies/store.ts";
import { decodeText } from "../io/bodies/text.ts";
import { messageOf, WarcError } from "../io/errors.ts";
import type { Source } from "../io/sources/source.ts";
import { openSource } from "../io/sources/source.ts";
import { fromByteString, MiB, toByteString, utf8 } from "../platform/bytes.ts";

/** Options for `readHar`. */
export interface HarOptions extends SecretOptions {
  /** Is told of an entry that gives no records, or only a truncated one, and why. `url` has its secrets replaced. */
  onIncomplete?: (url: string, reason: string) => void;
}

interface Pair {
  name: string;
  value?: string;
}

interface Entry {
  startedDateTime: string;
  serverIPAddress?: string;
  request: {
    method: string;
    url: string;
    headers?: Pair[];
    postData?: { mimeType?: string; text?: string; encoding?: string; params?: Pair[] };
  };
  response: {
    status: number;
    statusText?: string;
    httpVersion?: string;
    headers?: Pair[];
    content?: { size?: number; mimeType?: string; text?: string; encoding?: string };
  };
}

/** It is parsed as one string, and the engines allow little more. */
const LARGEST_HAR = 500 * MiB;
const PROTOCOLS: Record<string, string> = { "http/2": "h2", "http/2.0": "h2", "http/3": "h3", "http/3.0": "h3" };

const notHar = (reason: string) => new WarcError("not-archive", `this is not a HAR file: ${reason}`);

async function entriesOf(source: Source): Promise<Entry[]> {
  const tooLarge = () =>
    new WarcError(
      "limit",
      `a HAR file may have ${LARGEST_HAR / MiB} MiB at most; save fewer requests at a time, or record through \`warc-streams proxy\``,
    );
  const { chunks, access } = openSource(source);
  if (Number(await access?.size()) > LARGEST_HAR) throw tooLarge();
  const text = await decodeText(await collectChunks(uncompressed(chunks), LARGEST_HAR, tooLarge), {
    contentType: "application/json",
  });
  let entries: unknown;
  try {
    entries = JSON.parse(text)?.log?.entries;
  } catch (error) {
    // The engine's own message quotes the file, secrets and all.
    const place = /position (\d+)/.exec(messageOf(error))?.[1];
    throw notHar(
      /^\s*\{/.test(text)
        ? `its JSON is cut short or damaged${place ? `, at character ${place}` : ""}`
        : "it is not JSON",
    );
  }
  if (!Array.isArray(entries)) throw notHar("it has no log.entries");
  return entries;
}

/** Chrome joins repeated headers with line feeds. The names of HTTP/2's own, such as `:path`, are not valid and go. */
function headersIn(pairs: Pair[] = []): Headers {
  return toHeaders(
    pairs.flatMap(({ name, value = "" }) => `${value}`.split("\n").map((one) => toByteString(utf8(`${name}: ${one}`)))),
  );
}

function bodyIn({ text = "", encoding }: { text?: string; encoding?: string }): string | Uint8Array {
  return encoding === "base64" ? fromByteString(atob(text)) : text;
}

function hopOf({ request: { method, url, headers: pairs, postData } }: Entry): Hop<Blob> {
  const headers = headersIn(pairs);
  const form = new URLSearchParams(postData?.params?.map(({ name, value = "" }) => [name, value]));
  if (postData?.mimeType && !headers.has("content-type")) headers.set("content-type", postData.mimeType);
  const body = postData && new Blob([(bodyIn(postData) || `${form}`) as BlobPart]);
  return { url: sentUrl(url), method: method.toUpperCase(), headers, body, redirected: false };
}

async function recordsOf(
  entry: Entry,
  ending: Pick<Ending, "stamp" | "redactor">,
  tell: (reason: string) => void,
): Promise<WarcRecord[]> {
  const { content = {}, httpVersion = "", ...given } = entry.response;
  const hop = hopOf(entry);
  const headers = headersIn(given.headers);
  if (content.mimeType && content.text && !headers.has("content-type")) headers.set("content-type", content.mimeType);
  // The browser showed what it had in its cache, and whoever replays has none.
  const isFromCache = given.status === 304 && Boolean(content.text);
  if (isFromCache) for (const name of ["if-none-match", "if-modified-since"]) hop.headers.delete(name);
  const head = isFromCache ? { status: 200, statusText: "OK" } : given;
  const body = bodyIn(content);
  const statedSize = Math.max(Number(content.size) || 0, Number(headers.get("content-length")) || 0);
  const isKnownEmpty = content.size === 0 || headers.get("content-length") === "0";
  const needsBody = !hasNoBody(hop.method, head.status) && !isRedirect({ ...head, headers });
  const isMissing = needsBody && !body.length && (statedSize > 0 || (content.text === undefined && !isKnownEmpty));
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
    body: new MemoryStore(bytes),
    truncated: isMissing ? "unspecified" : undefined,
  });
  const address = /^\[?([\da-f]*[.:][\da-f.:]+)\]?$/i.exec(entry.serverIPAddress ?? "")?.[1];
  const fields = { "WARC-IP-Address": address, "WARC-Inferred": isFromCache ? "cache" : undefined };
  return records.map((record) =>
    record.type === "response" && (address || isFromCache) ? record.with({ headers: fields }) : record,
  );
}

export async function* harRecords(source: Source, options: HarOptions): AsyncGenerator<WarcRecord> {
  const entries = await entriesOf(source);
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
      else yield* await recordsOf(entry, { redactor, stamp: { run, call, hop: 0 } }, tell);
    } catch (cause) {
      throw new WarcError("not-archive", `entry ${at + 1} of the HAR file cannot be read: ${messageOf(cause)}`, {
        cause,
      });
    }
  }
}

/**
 * The requests and responses of a HAR file of up to 500 MiB as linked records that replay, in order of time. Secrets
 * are replaced as in any capture.
 *
 * ```ts
 * await readHar(file).pipeTo(writer.writable);
 * ```
 */
export function readHar(source: Source, options: HarOptions = {}): ReadableStream<WarcRecord> {
  checkSecretOptions(options);
  return toStream(harRecords(source, options));
}
