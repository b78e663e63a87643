import { readFileSync } from "node:fs";

/** This process's peak memory in MiB. On Linux, `maxRSS` would start from that of the parent. */
export function peakMemory() {
  if (process.platform !== "linux") return process.resourceUsage().maxRSS / 1024;
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1]) / 1024;
}
