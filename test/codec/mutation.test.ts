import { deflate } from "pako";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { readRecordAt, verifyRecord, WarcError } from "warc-streams";
import { encodeBrotli } from "../../src/platform/brotli.ts";
import { encodeZstdFrame as zstd } from "../../src/platform/zstd.ts";
import { bytes, collect, gzip, inChunks, PAGE, read, record, response, seeded, text } from "../support/archives.ts";

const ROUNDS = Number(globalThis.process?.env.MUTATIONS ?? 1500);
const TIME_LIMIT = 10_000;
const TOKENS = [
  "\r\n",
  "\r\n\r\n",
  "\n",
  "0",
  "-1",
  "99999999999",
  "ffffffff",
  ":",
  " ",
  "WARC/1.0\r\n",
  "HTTP/1.1 100 x\r\n\r\n",
  "\x1f\x8b\x08\0",
  "\x28\xb5\x2f\xfd",
  "\x5d\x2a\x4d\x18",
  "\0\0\0\0",
  ",gzip",
  "\xff",
];

function mutate(data, random) {
  let mutant = text(data);
  for (let count = 1 + random(3); count > 0; count--) {
    const at = random(4) ? random(mutant.length) : random(16);
    const from = random(mutant.length);
    const inserted = [
      String.fromCharCode(random()),
      TOKENS[random(TOKENS.length)],
      mutant.slice(from, from + random(200)),
      "",
    ][random(4)];
    mutant = mutant.slice(0, at) + inserted + mutant.slice(at + [inserted.length, 0, random(40)][random(3)]);
  }
  return bytes(mutant);
}

function onlyWarcErrors(error) {
  if (!(error instanceof WarcError)) throw error;
}

async function exercise(file, random) {
  const { records } = await read(random(2) ? file : inChunks(file, 1 + random(500)), { recover: random(2) === 1 });
  for (const one of records) {
    assert.ok(JSON.stringify([one, one.warnings, await verifyRecord(one), await one.fields()]));
    await one.body.text().catch(onlyWarcErrors);
  }
  await readRecordAt(file, records.at(-1)?.offset ?? random(file.length)).catch(onlyWarcErrors);
}

test(`${ROUNDS} mutants of WARC, ARC, HTTP, chunks, gzip and zstd cause no hang and no foreign error`, async () => {
  const page = bytes(PAGE);
  const bodies = [
    ["Transfer-Encoding: chunked", bytes("5;x\r\nhello\r\n6\r\n world\r\n0\r\nT: 1\r\n\r\n")],
    ["Content-Encoding: gzip", gzip(page)],
    ["Content-Encoding: deflate", deflate(page)],
    ["Content-Encoding: br", bytes(...(await collect(encodeBrotli(inChunks(page, 9999)))))],
    ["Content-Encoding: zstd", await zstd(page)],
  ];
  const arc = [
    "filedesc://x 0.0.0.0 20010203040506 text/plain 6\n1 0 x\n\n",
    "http://a/ 1.1.1.1 20010203040506 text/html 21\nHTTP/1.0 200 OK\r\n\r\nhi\n",
  ].map((part) => bytes(part));
  for (let seed = 0; seed < ROUNDS; seed++) {
    const random = seeded(seed);
    const layer = random(4);
    const at = (level, data) => (level === layer ? mutate(data, random) : data);
    const [header, body] = bodies[random(bodies.length)];
    const head = text(at(0, bytes(`${header}\r\nContent-Type: text/html; charset=utf-8\r\n`)));
    const parts = random(5) ? [record("a"), response("b", head, at(1, body)), record("c")] : arc;
    const pack = [(part) => part, gzip, zstd][random(3)];
    const file = at(3, bytes(...(await Promise.all(parts.map((part) => pack(random(2) ? at(2, part) : part))))));

    let timer;
    const hang = new Promise((_, reject) => (timer = setTimeout(reject, TIME_LIMIT, new Error("hang"))));
    await Promise.race([exercise(file, random), hang]).catch((error) =>
      assert.unreachable(`seed ${seed}: ${error.stack ?? error}`),
    );
    clearTimeout(timer);
  }
});

test.run();
