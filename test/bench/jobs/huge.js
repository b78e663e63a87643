// huge.js write | huge.js read: one record of 1 GiB, through a pipe. Each side prints its peak memory to stderr.
import { randomBytes } from "node:crypto";
import { createRecord, readWarc, WarcWriter } from "warc-streams";
import { peakMemory } from "./peak.js";

const SIZE = 2 ** 30;

if (process.argv[2] === "write") {
  const text = Buffer.from(randomBytes(2 ** 15).toString("hex"));
  async function* body() {
    for (let size = 0; size < SIZE; size += text.length) yield new Uint8Array(text);
  }
  const writer = new WarcWriter(
    new WritableStream({ write: (bytes) => new Promise((done) => process.stdout.write(bytes, done)) }),
  );
  await writer.write(createRecord({ type: "response", url: "http://example.com/", http: {}, body: body() }));
  await writer.close();
} else {
  let size = 0;
  for await (const record of readWarc(process.stdin))
    for await (const chunk of record.body.stream()) size += chunk.length;
  if (size !== SIZE) throw new Error(`read ${size} bytes`);
}
console.error(peakMemory());
