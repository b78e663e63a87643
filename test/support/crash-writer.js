// crash-writer.js PATH NAME COUNT: writes records, and prints each one's URL once it has been acknowledged.
import { randomBytes, randomInt } from "node:crypto";
import { writeSync } from "node:fs";
import { createRecord } from "../../dist/bundled/index.js";
import { createArchive } from "../../dist/bundled/node.js";

const [path, name, count = Infinity] = process.argv.slice(2);
const archive = await createArchive(path, {
  dedupe: true,
  level: 1,
  ...(!path.endsWith(".gz") && { maxSize: 400_000 }),
});
let next = 0;

async function writeOn() {
  while (next < count) {
    const url = `http://example.com/${name}/${next++}`;
    const body = randomInt(3) ? randomBytes(randomInt(200) ? randomInt(30_000) : 6_000_000) : `repeat ${randomInt(5)}`;
    try {
      await archive.writeAll([
        createRecord({ type: "request", url, http: {} }),
        createRecord({ type: "response", url, http: {}, body }),
      ]);
      writeSync(1, `${url}\n`);
    } catch (error) {
      writeSync(2, `write ${error.message}\n`);
    }
  }
}

await Promise.all([writeOn(), writeOn(), writeOn()]);
await archive.close().catch((error) => writeSync(2, `close ${error.message}\n`));
