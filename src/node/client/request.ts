import { REDACTED } from "../../captures/secrets/names.ts";
import { addChunks } from "../../codec/http/chunks.ts";
import { lineText } from "../../codec/warc/field-list.ts";
import { LiveBody } from "../../fetch/live-body.ts";
import type { Hop } from "../../fetch/redirects.ts";
import type { Upload } from "../../fetch/transport.ts";
import type { Spool } from "../../io/bodies/spool.ts";
import { blobSource } from "../../io/sources/source.ts";
import { fromByteString } from "../../platform/bytes.ts";
import type { Connection } from "./connection.ts";
import type { ProxyServer } from "./proxies.ts";

/** A request's head, with a character for each byte. */
export interface RequestHead {
  startLine: string;
  lines: string[];
  /** The body's size, or undefined if it is sent in chunks. */
  size: number | undefined;
}

const titleCase = (name: string) => name.replace(/(?<=^|-)[a-z]/g, (letter) => letter.toUpperCase());

/** `viaProxy` is for a request that a proxy forwards, rather than tunnels. */
export function requestHead(
  { method, headers, body, asSent }: Hop<Upload>,
  url: URL,
  viaProxy: boolean,
  userAgent: string,
  defaults: [string, string][],
): RequestHead {
  const fields = new Map([
    ["host", url.host],
    ["user-agent", lineText("the user agent", userAgent)],
    ["accept", "*/*"],
    // A part of a compressed body could not be decoded.
    ["accept-encoding", headers.has("range") ? "identity" : "gzip, deflate, br, zstd"],
    ...defaults,
    ...headers,
  ]);
  const stated = fields.get("content-length");
  const size = body instanceof LiveBody ? (stated === undefined ? undefined : Number(stated)) : (body?.size ?? 0);
  if (stated !== undefined && stated !== `${size}`)
    throw new Error("the request's Content-Length is not its body's size");
  fields.delete("transfer-encoding");
  if (size === undefined) fields.set("transfer-encoding", "chunked");
  else if (size > 0 || /^(POST|PUT|PATCH)$/.test(method)) fields.set("content-length", `${size}`);
  if (asSent) {
    // Cookies that came from a replay may have been taken out.
    const cookies = (line: string) => (headers.has("cookie") ? `${line.slice(0, 6)}: ${headers.get("cookie")}` : []);
    const lines = asSent.lines.flatMap((line) =>
      /^cookie:/i.test(line) && line.includes(REDACTED) ? cookies(line) : line,
    );
    return { startLine: `${method} ${viaProxy ? url.origin : ""}${asSent.target} HTTP/1.1`, lines, size };
  }
  const target = viaProxy ? url.href : url.href.slice(url.origin.length);
  return {
    startLine: `${method} ${target} HTTP/1.1`,
    lines: Array.from(fields, ([name, value]) => `${titleCase(name)}: ${value}`),
    size,
  };
}

export function headBytes(startLine: string, lines: string[], extra = ""): Uint8Array {
  return fromByteString(`${startLine}\r\n${lines.join("\r\n")}\r\n${extra}\r\n`);
}

/** The body itself failed, so the server will never have a whole request to answer. */
export class UploadFailure extends Error {}

/** Sends a request, and copies its body into `copy`: with its chunk framing if `keepChunks`. */
export async function sendRequest(
  connection: Connection,
  head: RequestHead,
  body: Upload | undefined,
  proxy: ProxyServer | undefined,
  copy: Spool,
  keepChunks: boolean,
): Promise<void> {
  await connection.write(headBytes(head.startLine, head.lines, proxy?.authorization));
  if (!body) return;
  const copiesFraming = keepChunks && head.size === undefined;
  async function* content(upload: Upload) {
    let size = 0;
    try {
      for await (const chunk of upload instanceof LiveBody ? upload.follow() : blobSource(upload).chunks(0)) {
        size += chunk.length;
        if (size > (head.size ?? size)) break;
        if (!copiesFraming) await copy.append(chunk);
        yield chunk;
      }
      if (size !== (head.size ?? size)) throw new Error("the request's Content-Length is not its body's size");
    } catch (cause) {
      throw new UploadFailure((cause as Error)?.message, { cause });
    }
  }
  for await (const bytes of head.size === undefined ? addChunks(content(body)) : content(body)) {
    if (copiesFraming) await copy.append(bytes);
    await connection.write(bytes);
  }
}
