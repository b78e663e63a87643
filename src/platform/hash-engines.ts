// Named here, so that bundlers can drop the rest of the library from what is loaded lazily.
export { createSHA1, createSHA256 } from "hash-wasm";
