import { removeChunks } from "../../codec/http/chunks.ts";
import { withoutChunked } from "../../codec/http/codings.ts";
import { removeCodings } from "../../codec/http/decode.ts";
import { Turns } from "../../io/async/turns.ts";
import type { Spool } from "../../io/bodies/spool.ts";
import type { Store } from "../../io/bodies/store.ts";
import { isUndecodable } from "../../io/errors.ts";
import { limits } from "../../io/limits.ts";
import { fromByteString, MiB, toByteString } from "../../platform/bytes.ts";
import type { BodyFormat } from "../form-fields.ts";
import { boundaryOf, formatOf } from "../form-fields.ts";
import type { FieldPlace } from "./names.ts";
import type { Changes, Redactor } from "./redactor.ts";

/** A body as it would be stored. */
export interface StoredBody {
  body: Store;
  /** The codings and chunk framing that are on it. */
  layers: readonly string[];
  contentType: string;
}

/** A body is looked at in parts of about this size, cut between fields, so that any size takes little memory. */
const PART_SIZE = MiB;
/** More than any mark of a field's start. */
const OVERLAP = 256;

/** The work is all the processor's, so doing many at once would only take more memory. */
const oneAtATime = new Turns();

/** As much of the content as can be decoded. */
async function* content({ body, layers }: StoredBody): AsyncGenerator<Uint8Array> {
  const stored = body.chunks(0, body.size);
  try {
    yield* removeCodings(withoutChunked(layers), layers.includes("chunked") ? removeChunks(stored, true) : stored);
  } catch (error) {
    if (!isUndecodable(error)) throw error;
  }
}

function fieldStarts(format: BodyFormat, contentType: string): RegExp {
  if (format === "multipart") return new RegExp(`--${boundaryOf(contentType)?.replace(/\W/g, "\\$&")}`, "g");
  return format === "form" ? /&/g : /[,{]\s{0,99}"[\w-]{1,99}"\s?:/g;
}

/** The content in parts. One with no format is the rest of a field that is too long for one part. */
async function* parts(
  stored: StoredBody,
  isWanted: (format: BodyFormat) => boolean,
): AsyncGenerator<{ text: string; format?: BodyFormat }> {
  let text = "";
  let format: BodyFormat | undefined;
  let isInsideField = false;
  const hasFields = () => {
    format ??= formatOf(text, stored.contentType);
    return format !== undefined && isWanted(format);
  };
  for await (const chunk of content(stored)) {
    text += toByteString(chunk);
    while (text.length >= PART_SIZE) {
      if (!hasFields()) return;
      const starts = Array.from(
        text.slice(0, PART_SIZE).matchAll(fieldStarts(format as BodyFormat, stored.contentType)),
        ({ index }) => index,
      );
      const cut: number | undefined = isInsideField ? starts[0] : starts.findLast((start) => start > 0);
      yield { text: text.slice(0, cut ?? PART_SIZE - OVERLAP), format: isInsideField ? undefined : format };
      text = text.slice(cut ?? PART_SIZE - OVERLAP);
      isInsideField = cut === undefined;
    }
  }
  if (!hasFields()) return;
  const cut = isInsideField
    ? (fieldStarts(format as BodyFormat, stored.contentType).exec(text)?.index ?? text.length)
    : 0;
  if (cut) yield { text: text.slice(0, cut) };
  yield { text: text.slice(cut), format };
}

/** The decoded body with its secrets replaced, or undefined if it has none. */
export function redactBody(
  redactor: Redactor,
  stored: StoredBody,
  place: FieldPlace,
  changes: Changes,
  newSpool: () => Spool,
): Promise<Store | undefined> {
  const isRequest = place === "body";
  async function* redacted() {
    for await (const { text, format } of parts(stored, (format) => isRequest || format === "json"))
      yield { text, result: format ? redactor.body(text, stored.contentType, place, changes, format) : text };
  }
  async function hasSecret(): Promise<boolean> {
    let size = 0;
    for await (const { text, result } of redacted()) {
      if (result !== text) return true;
      size += text.length;
      // An answer may be made to expand without end.
      if (!isRequest && size > limits.bodySize) break;
    }
    return false;
  }
  return oneAtATime.take("", async () => {
    if (!(await hasSecret())) return undefined;
    const spool = newSpool();
    for await (const { result } of redacted()) await spool.append(fromByteString(result));
    return spool;
  });
}
