import type { BodySource } from "../codec/record/assemble.ts";
import { bodySource } from "../codec/record/init.ts";
import { Fields } from "../codec/warc/fields.ts";
import { unlessStalled } from "../io/async/iterate.ts";
import { collectChunks } from "../io/bodies/body.ts";
import { WarcError } from "../io/errors.ts";
import { limits } from "../io/limits.ts";
import { fromByteString } from "../platform/bytes.ts";
import type { Upload } from "./capturing-fetch.ts";
import { LiveBody, type Truncation } from "./live-body.ts";
import type { Hop } from "./redirects.ts";

/** Fields from lines with a character for each byte. */
export function fieldsOf(lines: string[]): Fields {
  return Fields.parse(fromByteString(lines.map((line) => `${line}\r\n`).join("")), false);
}

export function linesOf(headers: Headers): string[] {
  return Array.from(headers, ([name, value]) => `${name}: ${value}`);
}

/** What was uploaded. A server may answer before a stream has ended; the request is then stored as truncated. */
export async function uploaded({ body }: Hop<Upload>): Promise<{ source: BodySource; truncated?: Truncation }> {
  if (!(body instanceof LiveBody)) return { source: bodySource(body ?? "") };
  const end = await unlessStalled(body.ended.then((truncated) => ({ truncated })));
  return { source: body.spool.share(), truncated: end ? end.truncated : "unspecified" };
}

/** All of a request's body, once its stream has ended. */
export async function uploadBytes(body: Upload | undefined): Promise<Uint8Array> {
  if (!(body instanceof LiveBody)) return new Uint8Array((await body?.arrayBuffer()) ?? new ArrayBuffer(0));
  const tooLarge = () =>
    new WarcError("limit", `to be matched, a request's body may have ${limits.bodySize} bytes at most`);
  return collectChunks(body.follow(), limits.bodySize, tooLarge);
}
