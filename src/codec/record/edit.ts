import { isInMemory, MemoryStore, type Store } from "../../io/bodies/store.ts";
import { concat, toByteString } from "../../platform/bytes.ts";
import { FRAMING_FIELDS } from "../http/framing.ts";
import { parseMessage } from "../http/head.ts";
import { parseDigest } from "../warc/digest.ts";
import { FieldList } from "../warc/field-list.ts";
import { enforceRules } from "../warc/field-rules.ts";
import { Fields } from "../warc/fields.ts";
import { missingFields } from "../warc/required.ts";
import type { Stored } from "../warc/stored.ts";
import { assemble, type BodySource, incomplete, type Plan } from "./assemble.ts";
import { checkDigest, givenBody, headFor, invalid, type RecordChanges, startLine } from "./init.ts";

/** The bytes of a store from `start` on. Releasing them is left to the record that they came from. */
function storeFrom(store: Store, start: number): Store {
  if (isInMemory(store)) return new MemoryStore(store.start.subarray(start));
  return {
    size: store.size - start,
    start: store.start.subarray(start),
    chunks: (from, to) => store.chunks(start + from, start + to),
    release() {},
  };
}

function editedFields({ headers }: Stored, changes: RecordChanges): FieldList {
  const given = changes.headers && Symbol.iterator in changes.headers ? [...changes.headers] : changes.headers;
  // A list with a type of its own is a whole header, perhaps with fields filtered out.
  const isWhole = Array.isArray(given) && given.some(([name]) => name.toLowerCase() === "warc-type");
  const fields = new FieldList(isWhole ? given : headers);
  if (given && !isWhole) fields.patch(given);
  const before = new FieldList(headers);
  fields.copy("Content-Length", before);
  const isChanged = (name: string) => `${fields.getAll(name)}` !== `${before.getAll(name)}`;
  if (given && !changes.isCopied) enforceRules(fields, fields.names().filter(isChanged));
  const removed = missingFields(fields).find((name) => !missingFields(headers).includes(name));
  if (removed) throw invalid(`the record needs ${removed}`);
  return fields;
}

function planEdit(stored: Stored, changes: RecordChanges, layered?: Layered): { plan: Plan; body?: BodySource } {
  const fields = editedFields(stored, changes);
  const known = stored.headers.get("warc-block-digest") ?? stored.headers.get("warc-payload-digest") ?? "";
  const digest = checkDigest(changes.digest ?? (parseDigest(known).algorithm === "sha256" ? "sha256" : "sha1"));
  const plan: Plan = { version: stored.headers.startLine, fields, digest };
  const { http, head, payload } = parseMessage(stored.headers, stored.block);
  const wanted = { ...http, ...changes.http };
  const replaces = !changes.http?.headers || Symbol.iterator in changes.http.headers;
  const headers = new FieldList(replaces ? (changes.http?.headers ?? http?.headers) : http?.headers);
  if (!replaces) headers.patch(changes.http?.headers ?? {});
  const given =
    layered ?? givenBody(changes, http || changes.http ? headers : fields, http || changes.http ? wanted : undefined);
  if (!http && !changes.http) return { plan, body: given?.source };
  if (!given && !changes.http) {
    plan.head = () => stored.block.start.subarray(0, payload);
    return { plan };
  }

  const type = fields.get("WARC-Type")?.toLowerCase();
  if (type !== "response" && type !== "request" && type !== "revisit")
    throw invalid(`a ${type} record has no HTTP head`);
  // The stored bytes stay, and so must the fields that say how to read them.
  if (!given) for (const name of FRAMING_FIELDS) headers.copy(name, new FieldList(http?.headers));
  if (wanted.status !== http?.status) wanted.statusText = changes.http?.statusText;
  const sameLine =
    http &&
    (["version", "status", "statusText", "method", "target"] as const).every((key) => wanted[key] === http[key]);
  const line = sameLine
    ? toByteString(http.headers.raw).split(/\r?\n/, 1)[0]
    : startLine(wanted, type === "request", fields.get("WARC-Target-URI") ?? "");
  const headOnly = type !== "request" && (wanted.method === "HEAD" || (!given && payload === stored.block.size));
  const status = type === "request" ? undefined : (wanted.status ?? 200);
  const build = headFor(line, headers, fields, { status, headOnly, layers: given?.layers });
  plan.head = (size) => concat([stored.block.start.subarray(0, head), build(size)]);
  return { plan, body: given?.source ?? storeFrom(stored.block, payload) };
}

/** A body with the layers that it has. */
export interface Layered {
  source: BodySource;
  layers: string[] | undefined;
}

/** The core of `record.with`. `layered` stands in for the body in `changes`. */
export function edit(stored: Stored, changes: RecordChanges, layered?: Layered): Stored {
  const { plan, body } = planEdit(stored, changes, layered);
  const { complete } = stored;
  if (complete) {
    return incomplete(plan, async () => {
      const edited = edit(await complete(), changes, layered);
      return edited.complete?.() ?? edited;
    });
  }
  if (body) return assemble(plan, body);
  if (changes.digest) return assemble({ ...plan, head: undefined }, storeFrom(stored.block, 0));
  return { headers: Fields.parse(plan.fields.toBytes(plan.version)), block: stored.block };
}
