import type { RunStamp } from "../../captures/run-stamp.ts";
import { formatRunStamp, RUN_FIELD } from "../../captures/run-stamp.ts";
import type { CallSecrets, HttpMessage, RedactedMessage } from "../../captures/secrets/exchange.ts";
import { ExchangeRedactor, redactedField } from "../../captures/secrets/exchange.ts";
import type { Changes, Redactor } from "../../captures/secrets/redactor.ts";
import { removeChunks } from "../../codec/http/chunks.ts";
import { withoutChunked } from "../../codec/http/codings.ts";
import { STALE_PREFIX } from "../../codec/http/framing.ts";
import { createRecord, createRecordOver, newRecordId } from "../../codec/record/create.ts";
import type { WarcRecord } from "../../codec/record/record.ts";
import { type CaptureOptions, DEFAULT_MAX_BODY_SIZE } from "../../fetch/capture-options.ts";
import { isMachineFailure } from "../../fetch/failures.ts";
import type { Truncation } from "../../fetch/live-body.ts";
import { liveSpool } from "../../fetch/live-body.ts";
import type { Store } from "../../io/bodies/store.ts";
import { WarcError } from "../../io/errors.ts";
import { concat, fromByteString, toByteString } from "../../platform/bytes.ts";
import type { ResponseHead } from "./response.ts";

/** One side of an exchange. */
interface Side {
  /** The head, with a character for each byte. */
  head: string;
  body: Store;
  /** The codings and chunk framing that are on `body`. */
  layers: string[];
  /** Whether `body` has had the chunk framing taken off that the head speaks of. */
  dechunked: boolean;
  truncated: Truncation | undefined;
}

export interface RawExchange {
  url: string;
  date: Date;
  /** The server's, which a proxy hides. */
  address: string | undefined;
  stamp: RunStamp;
  callSecrets: CallSecrets;
  /** For `WARC-Protocol`. */
  protocols: string[];
  request: Side;
  response: Side;
  interim: ResponseHead["interim"];
  trailers: string;
  isWire: boolean;
}

/** A head's start line, its fields, and the empty line that ends it. Each keeps its line ending. */
function splitHead(head: string) {
  const [startLine, ...lines] = head.split(/(?<=\n)(?![ \t])/);
  return { startLine, lines: lines.slice(0, -1), end: lines.at(-1) };
}

/** A side as it is stored: every byte as it was, but for secrets and for framing that is no longer there. */
async function storedSide(
  { head, body, layers, dechunked }: Side,
  redact: (message: HttpMessage) => Promise<RedactedMessage>,
  target = (line: string) => line,
) {
  const { startLine, lines, end } = splitHead(head);
  const stored = await redact({ lines, body, layers });
  const renamed = stored.lines.map((line) => {
    if (!dechunked || !/^(transfer-encoding|content-length)\s*:/i.test(line)) return line;
    const otherCodings = /^transfer-encoding\s*:\s*(\S.*?)\s*,\s*chunked/i.exec(line)?.[1];
    return STALE_PREFIX + line + (otherCodings ? `Transfer-Encoding: ${otherCodings}\r\n` : "");
  });
  const length = stored.hasNewBody ? `Content-Length: ${stored.body.size}\r\n` : "";
  return { ...stored, head: fromByteString(target(startLine) + renamed.join("") + length + end) };
}

async function withoutChunks(side: Side, options: CaptureOptions): Promise<Side> {
  const body = liveSpool(options);
  for await (const chunk of removeChunks(side.body.chunks(0, side.body.size), true)) await body.append(chunk);
  return { ...side, body, layers: withoutChunked(side.layers), dechunked: true };
}

/** The request, the response and, for what came round a response but does not belong in its block, a metadata record. */
export async function exchangeRecords(
  exchange: RawExchange,
  redactor: Redactor,
  options: CaptureOptions,
): Promise<WarcRecord[]> {
  const { date, trailers } = exchange;
  const secrets = new ExchangeRedactor(redactor, exchange.url, () => liveSpool(options), exchange.callSecrets);
  const { url } = secrets;
  const changes: Changes = new Set();
  const redactedLines = (text: string) => redactor.headerLines(text.match(/[^\n]*\n|[^\n]+/g) ?? [], false, changes);
  const interim = redactedLines(toByteString(exchange.interim));
  const storedTrailers = redactedLines(trailers);
  // A secret among the trailers is in the chunk framing, which then cannot stay.
  const isWire = exchange.isWire && storedTrailers.join("") === trailers;
  const response = isWire === exchange.isWire ? exchange.response : await withoutChunks(exchange.response, options);
  const target = (line: string) => line.replace(/(?<= )\S+/, (sent) => redactor.url(sent));
  const sides = {
    request: await storedSide(
      exchange.request,
      (message) => secrets.request(message),
      url === exchange.url ? undefined : target,
    ),
    response: await storedSide(response, (message) => secrets.response(message)),
  };
  const ids = { request: newRecordId(), response: newRecordId() };
  const records = (["request", "response"] as const).map((type) => {
    const side = sides[type];
    const headers = {
      "WARC-Concurrent-To": type === "request" ? ids.response : ids.request,
      "WARC-IP-Address": exchange.address,
      "WARC-Truncated": exchange[type].truncated,
      ...(type === "response" && { "WARC-Protocol": exchange.protocols, [RUN_FIELD]: formatRunStamp(exchange.stamp) }),
      "Content-Type": `application/http; msgtype=${type}`,
      ...side.field,
    };
    const head = type === "response" && isWire ? concat([fromByteString(interim.join("")), side.head]) : side.head;
    return createRecordOver(
      { type, url, date, id: ids[type], digest: options.digest, headers },
      { source: side.body, head, hasOwnFields: true },
    );
  });
  if (isWire || !(interim.length || trailers)) return records;
  // As warc-fields, which indexers pass over. Any other type would hide the page in ReplayWeb.page.
  const asFields = (name: string, lines: string[]) =>
    lines.filter((line) => line.trim()).map((line) => `${name}: ${line.trim()}\r\n`);
  const body = fromByteString([...asFields("interim", interim), ...asFields("trailer", storedTrailers)].join(""));
  const headers = {
    "WARC-Concurrent-To": ids.response,
    "Content-Type": "application/warc-fields",
    ...redactedField(changes),
  };
  return [...records, createRecord({ type: "metadata", url, date, digest: options.digest, headers, body })];
}

/** The response with its codings taken off. One that does not decode, or would be too large, stays as it came. */
export async function withDecodedBody(given: WarcRecord, options: CaptureOptions): Promise<WarcRecord> {
  const record = await given.complete();
  const limit = Math.min(options.spool?.limit ?? Infinity, options.maxBodySize ?? DEFAULT_MAX_BODY_SIZE);
  try {
    return record.payload.stored.size
      ? await record.with({ body: record.body, spool: { ...options.spool, limit } }).complete()
      : record;
  } catch (error) {
    if (error instanceof WarcError && !isMachineFailure(error)) return record;
    throw error;
  }
}
