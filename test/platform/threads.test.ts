import { spawnSync } from "node:child_process";
import { availableParallelism } from "node:os";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { startScript } from "../support/command.ts";
import { DENO } from "../support/runtimes.ts";

const withHelpers = availableParallelism() > 1 ? test : test.skip;

/** Writes 60 MB with an archive inside every tenth record, reads it twice, and leaves a third reading unfinished. */
const WORK = `
  const { createHash } = await import("node:crypto");
  const hash = createHash("sha1");
  const parts = [];
  const writer = new WarcWriter(new WritableStream({ write: (bytes) => void parts.push(bytes) }));
  const inner = (await import("node:zlib")).gzipSync("inner");
  const text = Buffer.from(Array.from({ length: 30000 }, (_, at) => (at * at) % 9973).join(" "));
  await Promise.all(Array.from({ length: 1500 }, (_, at) => {
    const body = at % 10 ? text.subarray(at, at * 50) : Buffer.concat(Array(3000).fill(inner));
    return writer.write(createRecord({ type: "resource", url: "a:" + at, id: "<urn:x:" + at + ">", date: "2024-01-01", body }));
  }));
  await writer.close();
  const file = Buffer.concat(parts);
  hash.update(file);
  for (const skim of [false, true])
    for await (const record of readWarc(Buffer.concat([file, file, file]), { skim })) hash.update(record.offset + "").update(await record.body.bytes());
  const unfinished = readWarc(file);
  for (let count = 0; count < 1200; count++) await unfinished.next();
  console.log(hash.digest("hex"));`;

/** Runs the work with workers whose `postMessage` is replaced, and counts the tasks that they are sent. */
const withWorkers = (post, work = WORK) => `
  const { Worker } = process.getBuiltinModule("node:worker_threads");
  const real = Worker.prototype.postMessage;
  const sent = new Set();
  let count = 0;
  Worker.prototype.postMessage = function (order, moved) { sent.add(order.name); count++; ${post} };
  ${work}
  console.log([...sent].filter((name) => name !== "skim").sort().join());`;

async function run(script) {
  const { lines, err, code } = await startScript(script, [], { timeout: 60_000 }).done;
  assert.equal([code, err], [0, ""]);
  return lines;
}

withHelpers(
  "results are the same with helpers, without them, and when they die; and none keeps the process alive",
  async () => {
    const [digest, sent] = await run(withWorkers("real.call(this, order, moved);"));
    assert.is(sent, "deflate,inflate");
    // Deno tells nobody when a worker is ended from outside.
    if (!("Deno" in globalThis))
      assert.equal(await run(withWorkers("if (count > 5) this.terminate(); else real.call(this, order, moved);")), [
        digest,
        "deflate",
      ]);
    assert.equal(await run(`process.getBuiltinModule("node:worker_threads").Worker = undefined;${WORK}`), [digest]);
  },
);

withHelpers("a writer sends no helper what it only stores", async () => {
  const work = `
    const cipher = (await import("node:crypto")).createCipheriv("aes-128-ctr", Buffer.alloc(16), Buffer.alloc(16));
    const body = cipher.update(Buffer.alloc(100_000));
    for (const level of [undefined, 0]) {
      const writer = new WarcWriter(new WritableStream(), { level });
      for (let round = 0; round < 30; round++)
        await Promise.all(Array.from({ length: 50 }, () => writer.write(createRecord({ type: "resource", url: "a:b", body }))));
      await writer.close();
    }
    console.log(count);`;
  assert.is((await run(withWorkers("real.call(this, order, moved);", work)))[0], "0");
});

test("Deno needs no permission for it", () => {
  const script = `const { createRecord, readWarc, WarcWriter } = await import("./dist/bundled/index.js");${WORK}`;
  const { status, stderr } = spawnSync(DENO, ["run", "--no-prompt", "--allow-read=dist", "-"], {
    input: script,
    encoding: "utf8",
  });
  assert.equal([status, stderr], [0, ""]);
});

test.run();
