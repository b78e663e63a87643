import { ignore } from "../../io/async/iterate.ts";
import { isInMemory, MemoryStore, type Store } from "../../io/bodies/store.ts";
import { limits } from "../../io/limits.ts";
import { concat, concatPrivately, NO_BYTES } from "../../platform/bytes.ts";
import { createHash, type DigestAlgorithm, hashOf } from "../../platform/hash.ts";
import { parseMessage } from "../http/head.ts";
import { formatDigest } from "../warc/digest.ts";
import type { FieldList } from "../warc/field-list.ts";
import { Fields } from "../warc/fields.ts";
import type { Stored } from "../warc/stored.ts";

/** All of a new record but its body. */
export interface Plan {
  version: string;
  fields: FieldList;
  digest: DigestAlgorithm;
  /** The HTTP head for a body of that size; undefined stands for a size that is not known yet. */
  head?: (size: number | undefined) => Uint8Array;
}

/** A body that is at hand, or a way to get it. */
export type BodySource = Store | (() => Promise<Store>);

/** Works out which digests a block needs, and then fills them in with its length. */
function measure(plan: Plan, block: Store) {
  const fields = plan.fields.clone();
  const type = fields.get("WARC-Type")?.toLowerCase();
  const { http, head, payload } = parseMessage(fields, block);
  // These state the digest of a payload that is not, or not all, in their block.
  const keepsDigest = type === "revisit" || fields.get("WARC-Segment-Number") !== undefined;
  // Checkers disagree on the digest of a payload that is chunked or follows interim heads, and all accept none.
  const isChunked = /chunked/i.test(http?.headers.get("transfer-encoding") ?? "") && payload < block.size;
  const hasPayload = !keepsDigest && !isChunked && head === 0 && type !== "warcinfo" && type !== "metadata";
  const payloadFrom = hasPayload && payload > 0 ? payload : undefined;
  return {
    /** Where the payload starts, if it needs a digest of its own. */
    payloadFrom,
    finish(ofBlock: Uint8Array, ofPayload = ofBlock): Stored {
      const [blockDigest, payloadDigest] = [formatDigest(plan.digest, ofBlock), formatDigest(plan.digest, ofPayload)];
      const httpType = http && `application/http; msgtype=${http.method ? "request" : "response"}`;
      if (block.size) fields.setDefault("Content-Type", httpType ?? "application/octet-stream");
      fields.set("WARC-Block-Digest", blockDigest);
      if (!keepsDigest) fields.set("WARC-Payload-Digest", hasPayload ? payloadDigest : undefined);
      fields.set("Content-Length", block.size);
      return { headers: Fields.parse(fields.toBytes(plan.version)), block };
    },
  };
}

function prefixed(head: Uint8Array, body: Store): Store {
  if (isInMemory(body)) return new MemoryStore(concatPrivately([head, body.start]));
  return {
    size: head.length + body.size,
    start: concat([head, body.start.subarray(0, limits.headerSize)]),
    release: () => body.release(),
    async *chunks(start, end) {
      if (start < head.length) yield head.subarray(start, end);
      if (end > head.length) yield* body.chunks(Math.max(start - head.length, 0), end - head.length);
    },
  };
}

/** A record whose length and digests are filled in by `complete`, which runs once, when it is first needed. */
export function incomplete(plan: Plan, run: () => Promise<Stored>): Stored {
  const fields = plan.fields.clone();
  fields.set("Content-Length", undefined);
  fields.set("WARC-Block-Digest", undefined);
  if (fields.get("WARC-Type") !== "revisit") fields.set("WARC-Payload-Digest", undefined);
  let completed: Promise<Stored> | undefined;
  const complete = () => (completed ??= run());
  const block: Store = {
    size: Number.POSITIVE_INFINITY,
    start: plan.head?.(undefined) ?? NO_BYTES,
    release: () => void completed?.then(({ block }) => block.release(), ignore),
    async *chunks(start, end) {
      const { block } = await complete();
      yield* block.chunks(start, Math.min(end, block.size));
    },
  };
  return { headers: Fields.parse(fields.toBytes(plan.version)), block, complete };
}

/** Puts a record together: at once if its body is in memory, and otherwise when it is first needed. */
export function assemble(plan: Plan, body: BodySource): Stored {
  const join = (store: Store) => prefixed(plan.head?.(store.size) ?? NO_BYTES, store);
  if (typeof body !== "function" && isInMemory(body)) {
    const block = join(body);
    const { payloadFrom, finish } = measure(plan, block);
    return finish(
      hashOf(plan.digest, block.start),
      payloadFrom ? hashOf(plan.digest, block.start.subarray(payloadFrom)) : undefined,
    );
  }
  return incomplete(plan, async () => {
    const block = join(typeof body === "function" ? await body() : body);
    const { payloadFrom, finish } = measure(plan, block);
    const [ofBlock, ofPayload] = [createHash(plan.digest), payloadFrom ? createHash(plan.digest) : undefined];
    let position = 0;
    for await (const chunk of block.chunks(0, block.size)) {
      ofBlock.update(chunk);
      ofPayload?.update(chunk.subarray(Math.max(Number(payloadFrom) - position, 0)));
      position += chunk.length;
    }
    return finish(ofBlock.digest(), ofPayload?.digest());
  });
}
