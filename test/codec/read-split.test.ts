import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { bytes, fails, gzip, noise, read, readAll, record } from "../support/archives.ts";

const nested = (count, size) =>
  bytes(...Array.from({ length: count }, (_, index) => gzip(record("phantom", noise(size, index)))));
const payloads = [
  "tiny",
  noise(3000),
  noise(90_000),
  nested(3, 10),
  nested(40, 4000),
  nested(2, 80_000),
  record("phantom"),
];
const members = payloads.flatMap((payload, index) => [0, 6].map((level) => gzip(record(index, payload), level)));
const offsets = (records) => records.map(({ offset }) => offset);

test("any partition gives the same records as one pass", () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.constantFrom(...members), { minLength: 1, maxLength: 8 }),
      fc.array(fc.nat(), { maxLength: 6 }),
      fc.array(fc.tuple(fc.nat(), fc.integer({ min: -1, max: 1 })), { maxLength: 2 }),
      async (chosen, anywhere, nearStarts) => {
        const file = bytes(...chosen);
        const all = offsets(await readAll(file));
        const cuts = [
          ...anywhere.map((cut) => cut % file.length),
          ...nearStarts.map(([index, by]) => Math.max(all[index % all.length] + by, 0)),
        ];
        const edges = [0, ...cuts.sort((a, b) => a - b), file.length];
        for (const [index, end] of edges.slice(1).entries()) {
          const start = edges[index];
          assert.equal(
            offsets(await readAll(file, { range: { start, end } })),
            all.filter((offset) => offset >= start && offset < end),
          );
        }
      },
    ),
    { seed: 1, numRuns: 60 },
  ));

test("a file that cannot be split safely is refused", async () => {
  const records = Array.from({ length: 9 }, (_, index) => record(index));
  for (const file of [bytes(...records), gzip(bytes(...records))]) {
    for (const range of [{ end: 50 }, { start: 50 }]) await fails(readAll(file, { range }), "unsplittable");
  }
});

test("damage near a cut is never passed over in silence", async () => {
  const parts = Array.from({ length: 6 }, (_, index) => gzip(record(index)));
  parts[3][40] ^= 0xff;
  const file = bytes(...parts);
  for (let cut = 1; cut < file.length; cut += 17) {
    const halves = [await read(file, { range: { end: cut } }), await read(file, { range: { start: cut } })];
    assert.ok(
      halves.some(({ error }) => error),
      `cut at ${cut}`,
    );
  }
});

test.run();
