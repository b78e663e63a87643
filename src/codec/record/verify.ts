import { isInMemory } from "../../io/bodies/store.ts";
import { quote } from "../../io/errors.ts";
import type { Hash } from "../../platform/hash.ts";
import { hashOf } from "../../platform/hash.ts";
import { createAnyHash } from "../../platform/hash-rare.ts";
import { speedUpHashes } from "../../platform/hash-wasm.ts";
import { Dechunker } from "../http/chunks.ts";
import { formatDigest, parseDigest } from "../warc/digest.ts";
import { checkFields, type FieldProblem } from "../warc/field-rules.ts";
import type { WarcRecord } from "./record.ts";

/** The outcome for one digest. */
export interface DigestCheck {
  /** "unchecked" is no fault: `reason` says why. */
  readonly result: "passed" | "failed" | "unchecked";
  /** Why it failed or was not checked. */
  readonly reason?: string;
  /** For a chunked payload that passed: whether it was hashed with its framing or without. */
  readonly convention?: "raw" | "dechunked";
}

/** The outcome of `verifyRecord`. */
export interface Verification {
  /** False if a digest failed, or a field is at fault with the severity "error". */
  readonly ok: boolean;
  /** `WARC-Block-Digest`. */
  readonly block: DigestCheck;
  /** `WARC-Payload-Digest`. */
  readonly payload: DigestCheck;
  /** Where the header departs from the standard. */
  readonly problems: FieldProblem[];
}

const PASSED: DigestCheck = Object.freeze({ result: "passed" });
const unchecked = (reason: string): DigestCheck => ({ result: "unchecked", reason });

/** Hashes whatever is pushed, and compares it with a stated digest. */
function digestCheck(stated: string | undefined) {
  const { algorithm, canonical } = parseDigest(stated ?? "");
  let hash: Hash | undefined;
  let digest: Uint8Array | undefined;
  const isCommon = algorithm === "sha1" || algorithm === "sha256";
  return {
    /** `isAll` says that no more will come. */
    update(bytes: Uint8Array, isAll = false): void {
      if (stated === undefined) return;
      if (isAll && isCommon) digest = hashOf(algorithm, bytes);
      else {
        hash ??= createAnyHash(algorithm);
        hash?.update(bytes);
      }
    },
    finish(): DigestCheck {
      if (stated === undefined) return unchecked("the record states none");
      digest ??= (hash ?? createAnyHash(algorithm))?.digest();
      if (!digest) return unchecked(`the algorithm ${quote(algorithm)} is unknown`);
      const actual = formatDigest(algorithm, digest);
      return actual === canonical
        ? PASSED
        : { result: "failed", reason: `it states ${quote(stated)}, but the bytes give ${actual}` };
    },
  };
}

async function isDigestOf({ headers }: WarcRecord, field: string, chunks: AsyncIterable<Uint8Array> | Uint8Array[]) {
  const check = digestCheck(headers.get(field));
  for await (const chunk of chunks) check.update(chunk);
  return check.finish() === PASSED;
}

/**
 * Checks a record's digests, in any common spelling, and its fields against the standard. It reads the block once.
 * A chunked payload passes whether it was hashed with its framing or without.
 *
 * ```ts
 * const { ok, block, payload, problems } = await verifyRecord(record);
 * ```
 */
export async function verifyRecord(given: WarcRecord): Promise<Verification> {
  await speedUpHashes();
  const record = given.stored.complete ? await given.complete() : given;
  const { headers, type, message } = record;
  const { block: store } = record.stored;
  const elsewhere = type === "revisit" || headers.has("warc-segment-number");
  const stated = elsewhere ? undefined : headers.get("warc-payload-digest");
  const whole = digestCheck(headers.get("warc-block-digest"));
  const raw = digestCheck(stated);
  const isChunked = stated !== undefined && record.payload.layers.includes("chunked");
  const chunked = isChunked ? { dechunker: new Dechunker(), check: digestCheck(stated) } : undefined;

  let position = 0;
  const update = (chunk: Uint8Array, isAll = false) => {
    const payload = chunk.subarray(Math.max(message.payload - position, 0));
    position += chunk.length;
    whole.update(chunk, isAll);
    raw.update(payload, isAll);
    if (chunked) for (const part of chunked.dechunker.push(payload)) chunked.check.update(part);
  };
  if (isInMemory(store)) update(store.start, true);
  else for await (const chunk of store.chunks(0, store.size)) update(chunk);

  let block = whole.finish();
  let payload = elsewhere ? unchecked("the payload is not, or not all, in this record") : raw.finish();
  if (chunked && payload === PASSED) payload = { ...PASSED, convention: "raw" };
  else if (chunked?.check.finish() === PASSED) payload = { ...PASSED, convention: "dechunked" };
  const problems = checkFields(record);
  const noteHabit = (field: string, habit: string) =>
    problems.push({ field, severity: "warning", message: `${field} ${habit}` });
  if (block.result === "failed" && type === "revisit" && (await isDigestOf(record, "warc-block-digest", []))) {
    noteHabit("WARC-Block-Digest", "is the digest of no bytes, as Wget and Webrecorder write it on a revisit");
    block = unchecked("it is the digest of no bytes");
  }
  if (payload.result === "failed" && (await isDigestOf(record, "warc-payload-digest", record.block.chunks()))) {
    noteHabit("WARC-Payload-Digest", "is that of the whole block, as warcio writes it for schemes other than HTTP");
    payload = PASSED;
  }
  const ok =
    block.result !== "failed" && payload.result !== "failed" && problems.every(({ severity }) => severity !== "error");
  return { ok, block, payload, problems };
}
