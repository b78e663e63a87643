import type { WaczProblem } from "../../archive/wacz/manifest.ts";
import type { WarcError } from "../../io/errors.ts";
import { plural } from "../../io/errors.ts";
import type { Input } from "../../node/threads/jobs.ts";
import type { Outcome } from "../../node/threads/parallel.ts";
import { MiB } from "../../platform/bytes.ts";
import type { Checked, Finding } from "../check-job.ts";
import { defineCommand } from "../command.ts";
import { findingLine } from "../findings.ts";
import { JOB_FLAGS, outcomesOf, resolveInputs, totalSize } from "../input.ts";
import { INPUT_FLAGS } from "../input-names.ts";
import { print } from "../output.ts";
import { explain, jsonLine, say } from "../terminal.ts";

/** Each thread must optimize the code anew. On two cores, hashing on both makes up for that only from this size on. */
const HEAVY = 192 * MiB;

/** Warnings about fields are of one kind when they say the same of the same field. */
function kindOf({ code, message }: Finding): string {
  return code === "field" ? message.split(":", 1)[0] : code;
}

function failure(error: unknown): Finding {
  const { offset, code = "failed", reason = explain(error) } = Object(error) as WarcError;
  return { severity: "error", offset, code, message: reason };
}

async function checkPackage(input: NonNullable<Input["container"]>): Promise<Outcome<Checked>> {
  const toFinding = ({ path, reason }: WaczProblem): Finding => ({
    severity: "error",
    offset: undefined,
    code: "bad-wacz",
    message: `${path}: ${reason}`,
  });
  const findings = await input.wacz.problems().then(
    (problems) => problems.map(toFinding),
    (error) => [failure(error)],
  );
  return { input, value: { records: 0, unchecked: 0, findings } };
}

export const command = defineCommand({
  usage: ["INPUT..."],
  about: `Reads every record, checks its digests and fields, and prints each problem as FILE:OFFSET: SEVERITY: CODE: CAUSE.
Exits with 1 on any error: damage, a failed digest, a missing field, or a WACZ that is not as its manifest says.
Warnings are quirks that lost nothing.`,
  flags: {
    verbose: { short: "v", help: "print every warning, not one line for each kind in a file" },
    bodies: { help: "also decode every body" },
    json: { help: "print every problem as a line of JSON" },
    ...INPUT_FLAGS,
    ...JOB_FLAGS,
  },
  examples: ["crawl.warc.gz", "--json --jobs 8 archives/"],
  async run(operands, values) {
    const inputs = await resolveInputs(operands, values);
    const total = { records: 0, unchecked: 0, error: 0, warning: 0 };
    // A quirk of its writer is usually on every record of a file.
    const warnings = new Map<string, { first: Finding; count: number }>();
    let input = inputs[0];
    async function printWarnings() {
      for (const { first, count } of warnings.values())
        await print(`${findingLine(input.name, first)}${count > 1 ? ` [${count} in all; -v lists them]` : ""}\n`);
      warnings.clear();
    }
    async function* outcomes(): AsyncGenerator<Outcome<Checked>> {
      yield* outcomesOf(
        "check",
        inputs,
        { bodies: values.bodies },
        { ...values, isHeavy: !(totalSize(inputs) < HEAVY) },
      );
      for (const container of new Set(inputs.map((one) => one.container)))
        if (container && !values.range) yield checkPackage(container);
    }
    for await (const outcome of outcomes()) {
      if (outcome.input !== input) await printWarnings();
      input = outcome.input;
      const { records, unchecked, findings } = outcome.failed
        ? { records: 0, unchecked: 0, findings: [failure(outcome.error)] }
        : outcome.value;
      total.records += records;
      total.unchecked += unchecked;
      for (const finding of findings) {
        total[finding.severity]++;
        // Set now, in case the reader of the output stops early.
        if (finding.severity === "error") process.exitCode = 1;
        if (values.json) await print(jsonLine({ file: input.name, ...finding }));
        else if (finding.severity === "error" || values.verbose) await print(`${findingLine(input.name, finding)}\n`);
        else {
          const { first = finding, count = 0 } = warnings.get(kindOf(finding)) ?? {};
          warnings.set(kindOf(finding), { first, count: count + 1 });
        }
      }
    }
    await printWarnings();
    const unchecked = total.unchecked ? `; ${total.unchecked} had no digest to check` : "";
    say(
      `${plural(total.records, "record")} in ${plural(inputs.length, "file")}: ${plural(total.error, "error")}, ${plural(total.warning, "warning")}${unchecked}`,
    );
    return Number(total.error > 0);
  },
});
