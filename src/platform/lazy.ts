/** Runs `load` once, when it is first needed. Codecs and rare paths load this way, which keeps the first download small. */
export function lazy<Value>(load: () => Promise<Value>): () => Promise<Value> {
  let loaded: Promise<Value> | undefined;
  return () => (loaded ??= load());
}
