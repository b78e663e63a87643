import { Dechunker } from "../http/chunks.ts";
import { createAnyHash } from "../platform/hash-rare.ts";
import { speedUpHashes } from "../platform/hash-wasm.ts";
import type { WarcRecord } from "../record/record.ts";
import { quote } from "../streams/errors.ts";
import { isInMemory } from "../streams/store.ts";
import { formatDigest, parseDigest } from "../warc/digest.ts";
import { checkFields, type FieldProblem } from "./fields.ts";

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
  const hash = stated === undefined ? undefined : createAnyHash(algorithm);
  return {
    update: (bytes: Uint8Array) => hash?.update(bytes),
    finish(): DigestCheck {
      if (stated === undefined) return unchecked("the record states none");
      if (!hash) return unchecked(`the algorithm ${quote(algorithm)} is unknown`);
      const actual = formatDigest(algorithm, hash.digest());
      return actual === canonical
        ? PASSED
        : { result: "failed", reason: `it states ${quote(stated)}, but the bytes give ${actual}` };
    },
  };
}

/**
 * Checks a record's digests, in any common spelling, and its fields against the standard. It reads the block once.
 * A chunked payload passes whether it was hashed with its framing or without.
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
  const update = (chunk: Uint8Array) => {
    const payload = chunk.subarray(Math.max(message.payload - position, 0));
    position += chunk.length;
    whole.update(chunk);
    raw.update(payload);
    if (chunked) for (const part of chunked.dechunker.push(payload)) chunked.check.update(part);
  };
  if (isInMemory(store)) update(store.start);
  else for await (const chunk of store.chunks(0, store.size)) update(chunk);

  const block = whole.finish();
  let payload = elsewhere ? unchecked("the payload is not, or not all, in this record") : raw.finish();
  if (chunked && payload === PASSED) payload = { ...PASSED, convention: "raw" };
  else if (chunked?.check.finish() === PASSED) payload = { ...PASSED, convention: "dechunked" };
  const problems = checkFields(record);
  const ok =
    block.result !== "failed" && payload.result !== "failed" && problems.every(({ severity }) => severity !== "error");
  return { ok, block, payload, problems };
}
