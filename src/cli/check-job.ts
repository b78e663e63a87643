import type { WarcRecord } from "../codec/record/record.ts";
import { verifyRecord } from "../codec/record/verify.ts";
import type { Damage } from "../codec/warc/recover.ts";
import { plural, WarcError } from "../io/errors.ts";
import type { Job } from "../node/threads/jobs.ts";

export interface Finding {
  severity: "error" | "warning";
  offset: number | undefined;
  code: string;
  message: string;
  /** The URL or ID of the record. */
  record?: string;
}

export interface Checked {
  records: number;
  /** Records with no digest that could be checked. */
  unchecked: number;
  findings: Finding[];
}

export function damageFinding({ offset, length, error }: Damage): Finding {
  return {
    severity: "error",
    offset,
    code: error.code,
    message: `${error.reason}; ${plural(length, "byte")} lost, up to offset ${offset + length}`,
  };
}

async function decodingFault(record: WarcRecord): Promise<WarcError | undefined> {
  try {
    if (!record.payload.isPartial) for await (const _ of record.body.chunks());
    return undefined;
  } catch (error) {
    if (error instanceof WarcError) return error;
    throw error;
  }
}

export const checkJob: Job<Checked, { bodies?: boolean }> = async function* (read, { bodies }) {
  let checked: Checked = { records: 0, unchecked: 0, findings: [] };
  try {
    for await (const record of read({
      recover: true,
      borrow: true,
      onDamage: (damage) => checked.findings.push(damageFinding(damage)),
      onWarning: (warning, offset) => checked.findings.push({ severity: "warning", offset, ...warning }),
    })) {
      const report = (severity: Finding["severity"], code: string, message: string) =>
        checked.findings.push({ severity, offset: record.offset, code, message, record: record.url ?? record.id });
      const { block, payload, problems } = await verifyRecord(record);
      if (block.result === "failed") report("error", "block-digest", `the block digest failed: ${block.reason}`);
      if (payload.result === "failed")
        report("error", "payload-digest", `the payload digest failed: ${payload.reason}`);
      for (const { severity, message } of problems) report(severity, "field", message);
      // Some warnings show only once the body has been decoded.
      const fault = bodies && (await decodingFault(record));
      if (fault) report("error", fault.code, fault.reason);
      // Other readers would misread a record whose length had to be corrected.
      for (const { code, message } of record.warnings)
        report(code === "length-corrected" ? "error" : "warning", code, message);
      record.release();

      checked.records++;
      if (block.result === "unchecked" && payload.result === "unchecked") checked.unchecked++;
      if (checked.records < 1000) continue;
      yield checked;
      checked = { records: 0, unchecked: 0, findings: [] };
    }
  } catch (error) {
    yield checked;
    throw error;
  }
  yield checked;
};
