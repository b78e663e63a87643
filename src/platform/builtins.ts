// The one door to Node's modules from portable code: bundlers see no import, and browsers get undefined.
interface Builtins {
  buffer: typeof import("node:buffer");
  crypto: typeof import("node:crypto");
  diagnostics_channel: typeof import("node:diagnostics_channel");
  fs: typeof import("node:fs");
  inspector: typeof import("node:inspector");
  net: typeof import("node:net");
  os: typeof import("node:os");
  timers: typeof import("node:timers");
  worker_threads: typeof import("node:worker_threads");
  zlib: typeof import("node:zlib");
}

/** A built-in module of Node or Deno, or undefined in a browser. */
export function builtin<Name extends keyof Builtins>(name: Name): Builtins[Name] | undefined {
  return globalThis.process?.getBuiltinModule?.(`node:${name}`) as Builtins[Name] | undefined;
}
