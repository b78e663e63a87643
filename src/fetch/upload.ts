import { bodySource } from "../codec/record/init.ts";
import { Fields } from "../codec/warc/fields.ts";
import { unlessAborted, unlessStalled } from "../io/async/iterate.ts";
import { collectChunks } from "../io/bodies/body.ts";
import type { Store } from "../io/bodies/store.ts";
import { WarcError } from "../io/errors.ts";
import { limits } from "../io/limits.ts";
import { chunksOf } from "../io/sources/source.ts";
import { fromByteString } from "../platform/bytes.ts";
import type { CaptureOptions } from "./capture-options.ts";
import { isMachineFailure } from "./failures.ts";
import { LiveBody, type Truncation } from "./live-body.ts";
import type { Hop } from "./redirects.ts";
import type { Upload } from "./transport.ts";

/** Fields from lines with a character for each byte. */
export function fieldsOf(lines: string[]): Fields {
  return Fields.parse(fromByteString(lines.map((line) => `${line}\r\n`).join("")), false);
}

export function linesOf(headers: Headers): string[] {
  return Array.from(headers, ([name, value]) => `${name}: ${value}`);
}

/** The body of a request. `given` is how the caller gave it. */
export async function readUpload(
  request: Request,
  given: unknown,
  options: CaptureOptions,
  signal: AbortSignal,
): Promise<Upload | undefined> {
  if (given instanceof Blob) return given;
  if (typeof given === "object" && given && ("getReader" in given || Symbol.asyncIterator in given) && request.body) {
    return new LiveBody(chunksOf(request.body), options, signal);
  }
  if (request.method === "GET" || request.method === "HEAD") return undefined;
  const blob = await unlessAborted(request.blob(), signal);
  // The request's headers already say what type it has, if any.
  return blob.size ? blob.slice() : undefined;
}

/** What was uploaded. A server may answer before a stream has ended; the request is then stored as truncated. */
export async function uploaded({ body }: Hop<Upload>): Promise<{ body: Store; truncated?: Truncation }> {
  if (!(body instanceof LiveBody)) {
    const source = bodySource(body ?? "");
    return { body: typeof source === "function" ? await source() : source };
  }
  const end = await unlessStalled(body.ended.then((truncated) => ({ truncated })));
  if (isMachineFailure(body.error)) throw body.error;
  return { body: body.spool.share(), truncated: end ? end.truncated : "unspecified" };
}

/** All of a request's body, once its stream has ended. */
export async function uploadBytes(body: Upload | undefined): Promise<Uint8Array> {
  if (!(body instanceof LiveBody)) return new Uint8Array((await body?.arrayBuffer()) ?? new ArrayBuffer(0));
  const tooLarge = () =>
    new WarcError("limit", `to be matched, a request's body may have ${limits.bodySize} bytes at most`);
  return collectChunks(body.follow(), limits.bodySize, tooLarge);
}
