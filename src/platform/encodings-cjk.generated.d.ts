// The build packs all of @exodus/bytes's decoders, with their large tables.
export { legacyHookDecode, TextDecoder } from "./encodings.generated.js";
