/** The WebAssembly module, in base64. */
declare const binary: string;
export default binary;
