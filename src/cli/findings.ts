import type { Finding } from "./check-job.ts";
import { printable } from "./terminal.ts";

/** `FILE:OFFSET: SEVERITY: CODE: CAUSE (RECORD)`, in the manner of compilers. */
export function findingLine(file: string, { severity, offset, code, message, record }: Finding): string {
  return printable(
    `${file}:${offset === undefined ? "" : `${offset}:`} ${severity}: ${code}: ${message}${record ? ` (${record})` : ""}`,
  );
}
