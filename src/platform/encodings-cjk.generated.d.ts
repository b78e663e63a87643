// The build packs all of @exodus/bytes's decoders, with their large tables.
export { legacyHookDecode, TextDecoder } from "./encodings.generated.js";

/** The URL standard's function of that name. */
export function percentEncodeAfterEncoding(encoding: string, input: string, percentEncodeSet: string): string;
