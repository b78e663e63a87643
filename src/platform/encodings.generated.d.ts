// The build packs encoding-sniffer with the small half of @exodus/bytes, which lacks the tables of East Asian encodings.
export enum ResultType {
  BOM,
  PASSED,
  XML_PREFIX,
  META_TAG,
  XML_ENCODING,
  DEFAULT,
}

export class Sniffer {
  encoding: string;
  resultType: ResultType;
  constructor(options: { maxBytes: number; transportLayerEncodingLabel?: string; defaultEncoding: string });
  write(bytes: Uint8Array): void;
}

export function labelToName(label: string): string | null;
/** The Encoding standard's "decode": a BOM outranks `encoding`. */
export function legacyHookDecode(bytes: Uint8Array, encoding: string): string;
export const TextDecoder: typeof globalThis.TextDecoder;
