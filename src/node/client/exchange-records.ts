import type { RunStamp } from "../../captures/run-stamp.ts";
import { formatRunStamp, RUN_FIELD } from "../../captures/run-stamp.ts";
import { STALE_PREFIX } from "../../codec/http/framing.ts";
import { createRecord, createRecordOver, newRecordId } from "../../codec/record/create.ts";
import type { WarcRecord } from "../../codec/record/record.ts";
import { type CaptureOptions, DEFAULT_MAX_BODY_SIZE, redactLines, storedUrl } from "../../fetch/capture-options.ts";
import type { Truncation } from "../../fetch/live-body.ts";
import type { Store } from "../../io/bodies/store.ts";
import { WarcError } from "../../io/errors.ts";
import { concat, fromByteString, toByteString } from "../../platform/bytes.ts";
import type { ResponseHead } from "./response.ts";

/** One side of an exchange. */
interface Side {
  /** The head, with a character for each byte. */
  head: string;
  body: Store;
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
  /** For `WARC-Protocol`. */
  protocols: string[];
  request: Side;
  response: Side;
  interim: ResponseHead["interim"];
  trailers: string;
  isWire: boolean;
}

/** The head as it is stored: every byte as it was, but for hidden lines and for framing that is no longer there. */
function storedHead({ head, dechunked }: Side, isRequest: boolean, options: CaptureOptions) {
  const [startLine, ...fields] = head.split(/(?<=\n)(?![ \t])/);
  const { lines, field } = redactLines(fields, isRequest, options);
  const renamed = lines.map((line) => {
    if (!dechunked || !/^(transfer-encoding|content-length)\s*:/i.test(line)) return line;
    const otherCodings = /^transfer-encoding\s*:\s*(\S.*?)\s*,\s*chunked/i.exec(line)?.[1];
    return STALE_PREFIX + line + (otherCodings ? `Transfer-Encoding: ${otherCodings}\r\n` : "");
  });
  return { bytes: fromByteString(startLine + renamed.join("")), field };
}

/** The request, the response and, for what came round a response but does not belong in its block, a metadata record. */
export function exchangeRecords(exchange: RawExchange, options: CaptureOptions): WarcRecord[] {
  const { date, interim, trailers, isWire } = exchange;
  const url = storedUrl(exchange.url, options);
  const ids = { request: newRecordId(), response: newRecordId() };
  const records = (["request", "response"] as const).map((type) => {
    const side = exchange[type];
    const { bytes, field } = storedHead(side, type === "request", options);
    const headers = {
      "WARC-Concurrent-To": type === "request" ? ids.response : ids.request,
      "WARC-IP-Address": exchange.address,
      "WARC-Truncated": side.truncated,
      ...(type === "response" && { "WARC-Protocol": exchange.protocols, [RUN_FIELD]: formatRunStamp(exchange.stamp) }),
      "Content-Type": `application/http; msgtype=${type}`,
      ...field,
    };
    const head = type === "response" && isWire ? concat([interim, bytes]) : bytes;
    return createRecordOver(
      { type, url, date, id: ids[type], digest: options.digest, headers },
      { source: side.body, head },
    );
  });
  if (isWire || !(interim.length || trailers)) return records;
  // As warc-fields, which indexers pass over. Any other type would hide the page in ReplayWeb.page.
  const asFields = (name: string, text: string) =>
    redactLines(text.match(/[^\r\n]+/g) ?? [], false, options).lines.map((line) => `${name}: ${line.trim()}\r\n`);
  const body = fromByteString(
    [...asFields("interim", toByteString(interim)), ...asFields("trailer", trailers)].join(""),
  );
  const headers = { "WARC-Concurrent-To": ids.response, "Content-Type": "application/warc-fields" };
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
    if (error instanceof WarcError) return record;
    throw error;
  }
}
