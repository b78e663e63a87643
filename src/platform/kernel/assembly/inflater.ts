// The module that readers load.

export { crc32 } from "./crc32";
export { inflate, inputAt, outputSize, restart } from "./inflate";
export { find } from "./search";

/** For the build, which checks the layout. */
export function tablesEnd(): usize {
  return __heap_base;
}
