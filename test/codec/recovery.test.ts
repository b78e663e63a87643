import { test } from "uvu";
import * as assert from "uvu/assert";
import { bytesToGzipMembers, membersToRecords } from "warc-streams";
import { encodeZstdFrame as zstd } from "../../src/platform/zstd.ts";
import {
  bytes,
  collect,
  gzip,
  inChunks,
  MiB,
  nameOf,
  noise,
  read,
  record,
  response,
  sameBytes,
  streamOf,
  text,
} from "../support/archives.ts";

const plain = (part) => part;
const inner = ["x", "y"].map((name) => record(`phantom-${name}`));
const blocks = {
  a: "first",
  b: text(noise(150)),
  archive: text(bytes(...inner)),
  gz: text(bytes(...inner.map((one) => gzip(one)))),
  e: "last ".repeat(20),
};
const names = Object.keys(blocks);

async function archive(pack) {
  // Stored, so that the nested members show through.
  const parts = await Promise.all(
    names.map((name) =>
      pack === gzip && name === "gz" ? gzip(record(name, blocks[name]), 0) : pack(record(name, blocks[name])),
    ),
  );
  const ends = parts.map((_, index) => bytes(...parts.slice(0, index + 1)).length);
  return { parts, ends, starts: [0, ...ends], file: bytes(...parts) };
}

async function assertWhole({ records }, where) {
  for (const one of records) assert.is(text(await one.block.bytes()), blocks[nameOf(one)], `${where}: ${one.url}`);
}

for (const [format, pack] of Object.entries({ plain, gzip, zstd })) {
  test(`a ${format} archive cut at any byte gives its whole records, then an error`, async () => {
    const { file, ends, starts } = await archive(pack);
    const slack = pack === plain ? 4 : 0;
    for (let cut = 1; cut < file.length; cut++) {
      const whole = ends.filter((end) => end - slack <= cut).length;
      const harmless = cut <= starts[whole];
      const strict = await read(file.subarray(0, cut));
      const recovered = await read(inChunks(file.subarray(0, cut), 300), { recover: true });
      assert.equal([strict.names, recovered.names], [names.slice(0, whole), names.slice(0, whole)], `cut at ${cut}`);
      assert.equal(
        [strict.error?.code, strict.error?.offset],
        harmless ? [undefined, undefined] : ["truncated", starts[whole]],
        `cut at ${cut}`,
      );
      assert.equal(
        recovered.damage.map(({ offset, length }) => [offset, length]),
        harmless ? [] : [[starts[whole], cut - starts[whole]]],
        `cut at ${cut}`,
      );
      if (cut < starts[whole]) assert.ok(strict.records.at(-1).warnings.length);
      await assertWhole(strict, cut);
    }
  });

  test(`recovery finds all that was appended to a ${format} archive after a crash at any byte`, async () => {
    const { parts } = await archive(pack);
    for (let cut = 1; cut < parts[1].length - 4; cut++) {
      const result = await read(bytes(parts[0], parts[1].subarray(0, cut), ...parts.slice(2)), { recover: true });
      assert.equal(result.names, ["a", ...names.slice(2)], `crash at ${cut}`);
      assert.ok(result.damage.length || result.records.some(({ warnings }) => warnings.length), `crash at ${cut}`);
      await assertWhole(result, cut);
    }
  });
}

for (const [format, pack] of Object.entries({ gzip, zstd })) {
  test(`any flipped byte of a ${format} archive is reported or harmless, and costs one record at most`, async () => {
    const { file, ends, starts } = await archive(pack);
    for (let at = 0; at < file.length; at++) {
      const flipped = file.slice();
      flipped[at] ^= at % 2 ? 0xff : 1 << ((at >> 1) % 8);
      const hit = ends.findIndex((end) => at < end);
      const strict = await read(flipped);
      const recovered = await read(flipped, { recover: true });
      assert.equal(strict.names, strict.error ? names.slice(0, hit) : names, `flip at ${at}`);
      assert.equal(
        recovered.names,
        names.filter((_, index) => !strict.error || index !== hit),
        `flip at ${at}`,
      );
      if (strict.error) assert.is(strict.error.offset, starts[hit], `flip at ${at}`);
      assert.equal(
        recovered.damage.map(({ offset, length }) => [offset, offset + length]),
        strict.error ? [[starts[hit], ends[hit]]] : [],
        `flip at ${at}`,
      );
      await assertWhole(recovered, at);
    }
  });
}

test("no phantom comes out of a large archived archive, wherever it is hit", async () => {
  const nested = bytes(...Array.from({ length: 60 }, (_, index) => gzip(record("phantom", noise(2500, index)))));
  for (const level of [0, 6]) {
    const parts = [gzip(record("a")), gzip(response("outer", "", nested), level), gzip(record("c")), gzip(record("d"))];
    const file = bytes(...parts);
    const spots = [
      ...Array.from({ length: 40 }, (_, index) => index),
      ...Array.from({ length: 40 }, (_, index) => 41 + index * 3700),
      parts[1].length - 6,
    ];
    for (const spot of spots) {
      const flipped = file.slice();
      flipped[parts[0].length + spot] ^= 0x55;
      const { names, damage } = await read(flipped, { recover: true });
      assert.equal(
        names,
        damage.length ? ["a", "c", "d"] : ["a", "outer", "c", "d"],
        `level ${level}, flip at ${spot}`,
      );
      assert.equal((await read(file.subarray(0, parts[0].length + spot), { recover: true })).names, ["a"]);
    }
  }
});

test("records between two damaged ones are found, and each loss is reported", async () => {
  const parts = Array.from({ length: 7 }, (_, index) => gzip(record(index)));
  for (const index of [1, 3, 5]) parts[index][30] ^= 0xff;
  const damage = [];
  const options = { recover: true, onDamage: (one) => damage.push(one) };
  const records = await collect(
    streamOf([bytes(...parts)])
      .pipeThrough(bytesToGzipMembers(options))
      .pipeThrough(membersToRecords(options)),
  );
  assert.equal(
    [records.map(nameOf), damage.map(({ length }) => length)],
    [["0", "2", "4", "6"], [1, 3, 5].map((index) => parts[index].length)],
  );
});

test("a plain record with a wrong length or a broken header gives up no record that it holds", async () => {
  const payload = bytes(record("phantom"), record("phantom", "GET / HTTP/1.1\r\n\r\n"), record("phantom"));
  const broken = [
    record("b", payload, { length: 7 }),
    record("b", payload, { length: 9999 }),
    record("b", payload, { length: "x" }),
    bytes("X", record("b", payload).subarray(1)),
  ];
  for (const middle of broken)
    assert.equal((await read(bytes(record("a"), middle, record("c")), { recover: true })).names, ["a", "c"]);
});

test("a length that swallows many megabytes costs one record", async () => {
  const filler = Array.from({ length: 20 }, (_, index) => record(index, new Uint8Array(MiB).fill(65)));
  for (const length of [18 * MiB, 900 * MiB]) {
    const file = bytes(record("wrong", "x", { length }), ...filler);
    for (const source of [file, inChunks(file, 100_000)]) {
      const { records, damage } = await read(source, { recover: true });
      assert.equal([records.length, records[0].offset, damage.length], [20, damage[0].length, 1]);
      sameBytes(await records[19].block.bytes(), new Uint8Array(MiB).fill(65));
    }
  }
});

test("a cut whole-file gzip gives the records before the cut", async () => {
  const file = gzip(bytes(...Array.from({ length: 50 }, (_, index) => record(index, noise(300, index)))));
  const { records, error } = await read(file.subarray(0, file.length >> 1));
  assert.ok(records.length > 20 && error.code === "truncated");
  for (const [index, one] of records.entries()) sameBytes(await one.block.bytes(), noise(300, index));
});

test("records are found in a file that is mostly garbage", async () => {
  const repeated = (unit) => unit.repeat(Math.ceil(300_000 / unit.length));
  const garbage = [
    text(noise(3 * MiB)),
    repeated("\x1f\x8b\x08\0"),
    repeated("WARC/1.0\r\n"),
    repeated(text(record("no", "x", { length: 10 ** 6, separator: "" }))),
  ];
  for (const pack of [plain, gzip]) {
    for (const junk of pack === gzip ? garbage.slice(0, 2) : [garbage[0], ...garbage.slice(2)]) {
      const { names, damage } = await read(bytes(junk, pack(record("a")), junk, pack(record("b"))), { recover: true });
      assert.equal(names, ["a", "b"], junk.slice(0, 12));
      assert.ok(damage.reduce((sum, { length }) => sum + length, 0) >= junk.length * 2, junk.slice(0, 12));
    }
  }
});

test("in a whole-file gzip, the loss starts after the records that were delivered", async () => {
  const fileOf = (count, size) => gzip(bytes(...Array.from({ length: count }, (_, n) => record(n, noise(size, n)))), 1);
  const [small, large] = [fileOf(100, 3000), fileOf(100, 120_000)];
  const flipped = (at) => large.with(at, large[at] ^ 255);
  const cases = [
    [small.subarray(0, 200_000), 200_000, 3200],
    [large.subarray(0, 11_000_000), 11_000_000, 121_000],
    [flipped(large.length - 6), large.length, MiB],
  ];
  for (const [file, at, recordSize] of cases) {
    const { records, damage } = await read(file, { recover: true });
    assert.ok(records.length > 50);
    assert.is(damage.length, 1);
    const [{ offset, length }] = damage;
    assert.ok(offset <= at && offset > at - recordSize && length > 1, `${offset}+${length} for ${at}`);
    assert.is(offset + length, file.length);
  }

  const parts = Array.from({ length: 100 }, (_, n) => record(n, noise(3000, n), n === 70 ? { length: 10 } : {}));
  const file = gzip(bytes(...parts));
  const [{ offset, length }] = (await read(file, { recover: true })).damage;
  assert.ok(
    Math.abs(offset - file.length * 0.7) < 1000 && Math.abs(length - file.length / 100) < 300,
    `${offset}+${length}`,
  );
});

test.run();
