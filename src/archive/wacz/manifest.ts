import { formatDigest, parseDigest } from "../../codec/warc/digest.ts";
import { collectAll } from "../../io/async/iterate.ts";
import type { WarcError } from "../../io/errors.ts";
import { isSourceFailure, messageOf, quote } from "../../io/errors.ts";
import { lineBatches } from "../../io/sources/lines.ts";
import { createAnyHash } from "../../platform/hash-rare.ts";
import type { ZipEntry } from "./zip.ts";
import { broken } from "./zip.ts";

export function parseJson(text: string, path: string) {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw broken(`${quote(path)} is not valid JSON: ${messageOf(error)}`);
  }
}

export async function* linesOfEntry(entry: ZipEntry | undefined): AsyncGenerator<string> {
  if (entry)
    for await (const lines of lineBatches((await entry.open()).chunks(0))) yield* lines.filter((line) => line.trim());
}

const MANIFEST = "datapackage.json";
const MANIFEST_DIGEST = "datapackage-digest.json";

/** A file that is not as the manifest says. */
export interface WaczProblem {
  /** Its path in the ZIP. */
  path: string;
  /** What is wrong with it. */
  reason: string;
}

/** WACZ 1.0 has the hash and the size under `stats`, and the algorithm beside that. */
interface Resource {
  path?: string;
  hash?: string;
  bytes?: number;
  hashing?: string;
  stats?: { hash?: string; bytes?: number };
}

export async function readJson(entries: ZipEntry[], path = MANIFEST) {
  const entry = entries.find((one) => one.path === path);
  if (!entry) throw broken(`it has no ${path}`);
  return parseJson((await collectAll(linesOfEntry(entry))).join(""), path);
}

async function faultOf(entry: ZipEntry | undefined, resource: Resource): Promise<string | undefined> {
  if (!entry) return "it is listed in the manifest, but missing";
  const { hash: given = "", bytes = entry.size } = resource.stats ?? resource;
  if (Number(bytes) !== entry.size) return `it has ${entry.size} bytes, and the manifest says ${bytes}`;
  const label = resource.hashing ?? (given.length === 32 ? "md5" : "sha256");
  const { algorithm, canonical } = parseDigest(`${given}`.includes(":") ? `${given}` : `${label}:${given}`);
  const hash = canonical && createAnyHash(algorithm);
  if (!hash) return "the manifest has no hash of it that can be checked";
  for await (const chunk of (await entry.open()).chunks(0)) hash.update(chunk);
  return formatDigest(algorithm, hash.digest()) === canonical ? undefined : "it does not match its hash";
}

export async function problemsIn(entries: ZipEntry[]): Promise<WaczProblem[]> {
  const problems: WaczProblem[] = [];
  const noteFailure = (path: string) => (error: unknown) => {
    if (isSourceFailure(error)) throw error;
    problems.push({ path, reason: (error as WarcError).reason });
  };
  const manifest = await readJson(entries).catch(noteFailure(MANIFEST));
  if (problems.length) return problems;
  const byPath = new Map<string | undefined, ZipEntry>();
  for (const entry of entries.filter(({ path }) => !path.endsWith("/"))) {
    if (byPath.has(entry.path)) problems.push({ path: entry.path, reason: "the ZIP has it twice" });
    byPath.set(entry.path, entry);
  }
  const listed: Resource[] = [manifest?.resources ?? []].flat().map(Object);
  const digest =
    byPath.has(MANIFEST_DIGEST) && (await readJson(entries, MANIFEST_DIGEST).catch(noteFailure(MANIFEST_DIGEST)));
  if (digest) listed.push({ path: MANIFEST, hash: digest.hash });
  for (const resource of listed) {
    const path = `${resource.path}`;
    const reason = await faultOf(byPath.get(path), resource).catch(noteFailure(path));
    if (reason) problems.push({ path, reason });
  }
  for (const path of [MANIFEST, MANIFEST_DIGEST, ...listed.map(({ path }) => path)]) byPath.delete(path);
  for (const { path } of byPath.values()) problems.push({ path, reason: "it is not listed in the manifest" });
  return problems;
}
