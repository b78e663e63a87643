import { Dechunker } from "../../codec/http/chunks.ts";
import { listCodings } from "../../codec/http/codings.ts";
import { type HttpHead, isInterim, parseStartLine } from "../../codec/http/head.ts";
import { Fields, QUIRK, scanHead } from "../../codec/warc/fields.ts";
import { Disconnected } from "../../fetch/failures.ts";
import { hasNoBody } from "../../fetch/response.ts";
import { quote } from "../../io/errors.ts";
import { limits } from "../../io/limits.ts";
import { concat, NO_BYTES, toByteString } from "../../platform/bytes.ts";
import type { Connection } from "./connection.ts";

/** A response's heads, as they came. */
export interface ResponseHead {
  http: HttpHead & { status: number };
  /** The bytes of any 1xx responses before it. */
  interim: Uint8Array;
}

/** The server closed before its first byte, as it may do to any connection that has been idle. */
export class NoAnswer extends Disconnected {}

export async function readHead(connection: Connection): Promise<ResponseHead> {
  let bytes: Uint8Array = NO_BYTES;
  for (let start = 0; ; ) {
    const layout = scanHead(bytes, start, Math.min(bytes.length, limits.headerSize));
    const opening = toByteString(bytes.subarray(start, start + 40));
    if (!/^(\r?\n|HTTP[/ ]|ICY )/i.test(opening) && opening.length >= 5)
      throw new Error(`the answer is not HTTP: ${quote(opening)}`);
    if (start === 0 && /^\r?\n/.test(opening) && bytes.length < 4096) bytes = bytes.subarray(opening.indexOf("\n") + 1);
    else if (layout.quirks & QUIRK.unterminated) {
      if (start + layout.size < bytes.length) throw new Error("the response's head is too large");
      const chunk = await connection.read().catch((cause) => {
        throw !bytes.length && cause?.code === "ECONNRESET" ? new NoAnswer(cause.message, { cause }) : cause;
      });
      if (!chunk)
        throw bytes.length
          ? new Disconnected("the server closed inside the response's head")
          : new NoAnswer("the server closed without an answer");
      bytes = bytes.length ? concat([bytes, chunk]) : chunk;
    } else {
      const end = start + layout.size;
      const http = parseStartLine(new Fields(bytes.slice(start, end), layout));
      if (!http?.status || http.status < 100) throw new Error(`the answer is not HTTP: ${quote(opening)}`);
      if (!isInterim(http.status)) {
        connection.unread(bytes.subarray(end));
        return { http: { ...http, status: http.status }, interim: bytes.slice(0, start) };
      }
      start = end;
    }
  }
}

/** How the end of a response's body is known (RFC 9112, 6.3). */
export function framingOf({ status, headers }: ResponseHead["http"], method: string): number | Dechunker | "close" {
  if (status === 205 ? method === "HEAD" : hasNoBody(method, status)) return 0;
  const transfer = listCodings(headers.getAll("transfer-encoding").join());
  if (transfer.length) return transfer.at(-1) === "chunked" ? new Dechunker() : "close";
  if (!headers.has("content-length")) return "close";
  const lengths = new Set(
    headers
      .getAll("content-length")
      .join()
      .split(/\s*,\s*/),
  );
  const [length] = lengths;
  if (lengths.size > 1 || !/^\d{1,15}$/.test(length))
    throw new Error(`the response has no valid length: ${quote([...lengths].join())}`);
  return Number(length);
}

/** The body's bytes: just as they came if `keepChunks`, and otherwise without chunk framing. */
export async function* readBody(
  connection: Connection,
  framing: ReturnType<typeof framingOf>,
  keepChunks: boolean,
): AsyncGenerator<Uint8Array> {
  let left = typeof framing === "number" ? framing : Number.POSITIVE_INFINITY;
  while (left > 0) {
    const chunk = await connection.read();
    if (!chunk && (framing === "close" || (framing instanceof Dechunker && framing.state === "trailers"))) return;
    if (!chunk) throw new Disconnected("the server closed inside the response's body");
    if (framing instanceof Dechunker) {
      const before = framing.used;
      const content = framing.push(chunk);
      const used = framing.state === "invalid" ? chunk.length : framing.used - before;
      connection.unread(chunk.subarray(used));
      if (keepChunks) yield chunk.subarray(0, used);
      else yield content.length === 1 ? content[0] : concat(content);
      if (framing.state === "invalid") throw new Error("the response's chunks are not valid");
      if (framing.state === "done") return;
    } else {
      connection.unread(chunk.subarray(left));
      yield chunk.subarray(0, left);
      left -= chunk.length;
    }
  }
}
