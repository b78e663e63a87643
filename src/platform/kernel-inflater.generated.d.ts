/** The WebAssembly module, in hex, which gzip shrinks better than base64. */
declare const binary: string;
export default binary;
