import { fromByteString, fromHex } from "../../platform/bytes.ts";
import type { DigestAlgorithm } from "../../platform/hash.ts";
import { createHash, hashOf } from "../../platform/hash.ts";

const BASE32 = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
const DIGEST_SIZES: Record<string, number> = { md5: 16, sha1: 20, sha256: 32, sha384: 48, sha512: 64 };

export function toHex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function toUuid(bytes: Uint8Array, version: number): string {
  return toHex(bytes).replace(/(.{8})(.{4}).(...).(...)(.{12}).*/, `$1-$2-${version}$3-8$4-$5`);
}

/** For a multiple of five bytes, as SHA-1 has. */
function toBase32(bytes: Uint8Array): string {
  const codes: number[] = [];
  for (let at = 0, bits = 0, pending = 0; at < bytes.length; at++) {
    pending = (pending << 8) | bytes[at];
    for (bits += 8; bits >= 5; bits -= 5) codes.push(BASE32.charCodeAt((pending >> (bits - 5)) & 31));
  }
  return String.fromCharCode(...codes);
}

function fromBase32(text: string, size: number): Uint8Array {
  const bytes = new Uint8Array(size);
  for (let index = 0, bit = 0; index < text.length; index++, bit += 5) {
    const pair = BASE32.indexOf(text[index]) << (11 - (bit & 7));
    bytes[bit >> 3] |= pair >> 8;
    bytes[(bit >> 3) + 1] |= pair & 255;
  }
  return bytes;
}

/** SHA-1 in base32 and anything else in hex: the spellings that every checker accepts. */
export function formatDigest(algorithm: string, bytes: Uint8Array): string {
  return `${algorithm}:${algorithm === "sha1" ? toBase32(bytes) : toHex(bytes)}`;
}

/**
 * Reads a digest in hex, base32 or base64, and gives it in the library's own spelling, so that equal digests are equal
 * strings. `canonical` is undefined when the algorithm is unknown or the value cannot be one of its digests.
 */
export function parseDigest(field: string): { algorithm: string; canonical: string | undefined } {
  if (/^sha1:[A-Z2-7]{32}$/.test(field)) return { algorithm: "sha1", canonical: field };
  const colon = field.indexOf(":");
  // Classic CDX leaves out the label of SHA-1, and warcio.js that of SHA-256 in hex too.
  const unlabelled = /^[\da-f]{64}$|^[a-z2-7]{52}=*$/i.test(field) ? "sha256" : "sha1";
  const algorithm = colon < 0 ? unlabelled : field.slice(0, colon).trim().toLowerCase().replace("-", "");
  const [value] = field
    .slice(colon + 1)
    .trim()
    .split("=");
  const size = Object.hasOwn(DIGEST_SIZES, algorithm) ? DIGEST_SIZES[algorithm] : Number.NaN;
  const spelled = (bits: number, alphabet: RegExp) =>
    value.length === Math.ceil((size * 8) / bits) && alphabet.test(value);
  let bytes: Uint8Array | undefined;
  if (spelled(4, /^[\da-f]+$/i)) bytes = fromHex(value);
  else if (spelled(5, /^[a-z2-7]+$/i)) bytes = fromBase32(value.toUpperCase(), size);
  else if (spelled(6, /^[\w+/-]+$/)) bytes = fromByteString(atob(value.replaceAll("-", "+").replaceAll("_", "/")));
  return { algorithm, canonical: bytes && formatDigest(algorithm, bytes) };
}

/**
 * A digest field in one spelling, so that equal digests are equal strings. Undefined if it cannot be read.
 *
 * ```ts
 * canonicalDigest("SHA-1:da39a3ee5e6b4b0d3255bfef95601890afd80709"); // "sha1:3I42H3S6NNFQ2MSVX7XZKYAYSCX5QBYJ"
 * ```
 */
export function canonicalDigest(field: string | undefined): string | undefined {
  return field ? parseDigest(field).canonical : undefined;
}

/** Whether a stated digest is that of `bytes`; undefined if there is none, or its algorithm is a rare one. */
export function digestMatches(field: string | undefined, bytes: Uint8Array): boolean | undefined {
  const { algorithm, canonical } = parseDigest(field ?? "");
  if (!canonical || (algorithm !== "sha1" && algorithm !== "sha256")) return undefined;
  return formatDigest(algorithm, hashOf(algorithm, bytes)) === canonical;
}

export async function digestOfChunks(
  algorithm: DigestAlgorithm,
  chunks: AsyncIterable<Uint8Array>,
): Promise<Uint8Array> {
  const hash = createHash(algorithm);
  for await (const chunk of chunks) hash.update(chunk);
  return hash.digest();
}
