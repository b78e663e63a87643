import type { WarcError } from "../../streams/errors.ts";
import type { Finding } from "../check-job.ts";
import { defineCommand } from "../command.ts";
import { findingLine } from "../findings.ts";
import { JOB_FLAGS, outcomesOf, resolveInputs } from "../input.ts";
import { print } from "../output.ts";
import { explain, jsonLine, plural, say } from "../terminal.ts";

/** A quirk of its writer is usually on every record of a file. */
const WARNINGS_SHOWN = 5;

function failure(error: unknown): Finding {
  const { offset, code = "failed", reason = explain(error) } = Object(error) as WarcError;
  return { severity: "error", offset, code, message: reason };
}

export default defineCommand({
  usage: ["INPUT..."],
  about: `Reads every record, checks its digests and fields, and prints each problem as FILE:OFFSET: SEVERITY: CODE: CAUSE.
Exits with 1 on any error: damage, a failed digest or a missing field. Warnings are quirks that lost nothing.`,
  flags: {
    verbose: { short: "v", help: `print every warning, not just ${WARNINGS_SHOWN} of each kind in a file` },
    bodies: { help: "also decode every body" },
    json: { help: "print every problem as a line of JSON" },
    ...JOB_FLAGS,
  },
  examples: ["crawl.warc.gz", "--json --jobs 8 archives/"],
  async run(operands, values) {
    const inputs = await resolveInputs(operands);
    const total = { records: 0, unchecked: 0, error: 0, warning: 0, hidden: 0 };
    const shown = new Map<string, number>();
    for await (const outcome of outcomesOf("check", inputs, { bodies: values.bodies }, values)) {
      const file = outcome.input.name;
      const { records, unchecked, findings } = outcome.failed
        ? { records: 0, unchecked: 0, findings: [failure(outcome.error)] }
        : outcome.value;
      total.records += records;
      total.unchecked += unchecked;
      for (const finding of findings) {
        total[finding.severity]++;
        // Set now, in case the reader of the output stops early.
        if (finding.severity === "error") process.exitCode = 1;
        const kind = `${finding.code} ${file}`;
        const count = (shown.get(kind) ?? 0) + Number(finding.severity === "warning");
        shown.set(kind, count);
        if (values.json) await print(jsonLine({ file, ...finding }));
        else if (finding.severity === "error" || values.verbose || count <= WARNINGS_SHOWN)
          await print(`${findingLine(file, finding)}\n`);
        else total.hidden++;
      }
    }
    const hidden = total.hidden ? ` (${total.hidden} not shown; see --verbose)` : "";
    const unchecked = total.unchecked ? `; ${total.unchecked} had no digest to check` : "";
    say(
      `${plural(total.records, "record")} in ${plural(inputs.length, "file")}: ${plural(total.error, "error")}, ${plural(total.warning, "warning")}${hidden}${unchecked}`,
    );
    return Number(total.error > 0);
  },
});
