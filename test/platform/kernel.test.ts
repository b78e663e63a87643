// The kernel against node:zlib. CASES sets the number of mutated streams, and SEED the first seed.
import zlib from "node:zlib";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { kernelDeflater } from "../../src/platform/kernel/deflater.ts";
import { fallbackDeflater, fallbackInflater } from "../../src/platform/kernel/fallback.ts";
import { kernelInflater } from "../../src/platform/kernel/kernel-inflater.ts";
import { MiB, noise, seeded, sleep } from "../support/archives.ts";

const CASES = Number(process.env.CASES ?? 30_000);
const SEED = Number(process.env.SEED ?? 1);
/** Deno's node:zlib is another library, which is no judge of what zlib refuses. */
const withZlib = "Deno" in globalThis ? test.skip : test;
const kernel = kernelInflater();
const deflate = kernelDeflater();
const same = (a, b) => Buffer.compare(a, b) === 0;

const KINDS = {
  text(size, pick) {
    const words = Array.from({ length: 2 + pick(300) }, () =>
      Buffer.from(Array.from({ length: 1 + pick(12) }, () => 97 + pick(26))),
    );
    const bytes = Buffer.alloc(size, " ");
    for (let at = 0; at < size; at++) at += words[pick(1 + pick(words.length))].copy(bytes, at);
    return bytes;
  },
  random: (size, pick) => Buffer.from(noise(size, pick(1e6))),
  runs(size, pick) {
    const bytes = Buffer.alloc(size);
    for (let at = 0; at < size; at += 1 + pick(700))
      bytes.fill(noise(1 + pick(20), pick(1e6)), at, Math.min(at + 700, size));
    return bytes;
  },
  // Each byte is half as common as the one before, which gives the longest codes.
  skewed: (size, pick) => Buffer.from(Array.from({ length: size }, () => Math.clz32(pick(2 ** 32)) * 7 + pick(7))),
};

const sample = (size, pick) => Object.values(KINDS)[pick(4)](size, pick);
const settings = (pick) => ({ level: pick(10), strategy: pick(5), memLevel: 1 + pick(9), windowBits: 9 + pick(7) });

function byZlib(stream) {
  try {
    const { buffer, engine } = zlib.inflateRawSync(stream, { info: true });
    return { state: "ended", bytes: buffer, end: engine.bytesWritten };
  } catch (error) {
    if (error.code === "Z_DATA_ERROR") return { state: "bad" };
    assert.is(error.code, "Z_BUF_ERROR");
    return { state: "cut", bytes: zlib.inflateRawSync(stream, { finishFlush: zlib.constants.Z_SYNC_FLUSH }) };
  }
}

/** Gives the stream to a resumable inflater up to each of `splits` in turn, and then all of it. */
function inSteps(inflater, stream, splits) {
  const step = inflater.resumable();
  const parts = [];
  let end = 0;
  let state: string;
  for (const split of [...splits, stream.length]) {
    do {
      const result = step(stream.subarray(end, Math.max(split, end)));
      parts.push(Buffer.from(result.bytes));
      end += result.end;
      state = result.state;
    } while (state === "full");
    if (state !== "cut") break;
    // Another stream's work in between must change nothing.
    inflater.open(OTHER).inflate(0, MiB);
  }
  return { state, end, bytes: Buffer.concat(parts) };
}

const OTHER = zlib.deflateRawSync(KINDS.skewed(300, seeded(1)));

function assertSame(ours, theirs, what) {
  const agrees =
    ours.state === theirs.state &&
    (!theirs.bytes || same(ours.bytes, theirs.bytes)) &&
    (theirs.end ?? ours.end) === ours.end;
  if (!agrees)
    assert.unreachable(`${what()}: ${ours.state} at ${ours.end}, where zlib has ${theirs.state} at ${theirs.end}`);
}

test("every level and strategy inflates, at once and in steps, and the input that was used is known", () => {
  const pick = seeded(SEED);
  for (let level = 0; level <= 9; level++) {
    for (let strategy = 0; strategy <= 4; strategy++) {
      const content = sample(pick(4) ? pick(90_000) : 700_000, pick);
      const stream = zlib.deflateRawSync(content, { level, strategy });
      const followed = Buffer.concat([stream, noise(pick(30))]);
      const expected = { state: "ended", bytes: content, end: stream.length };
      for (const inflater of [kernel, fallbackInflater]) {
        assertSame(inflater.open(followed).inflate(0, MiB), expected, () => `${level} ${strategy}`);
        assertSame(inSteps(inflater, followed, [pick(stream.length)]), expected, () => `${level} ${strategy} in steps`);
      }
    }
  }
});

withZlib("every split and every cut of a stream gives what zlib gives", () => {
  const pick = seeded(SEED);
  for (let round = 0; round < 30; round++) {
    const stream = zlib.deflateRawSync(sample(pick(700), pick), settings(pick));
    const whole = byZlib(stream);
    const places = Array.from(stream, (_, at) => at);
    assertSame(inSteps(kernel, stream, places), whole, () => `round ${round}, byte by byte`);
    for (const at of places) {
      assertSame(inSteps(kernel, stream, [at]), whole, () => `round ${round}, split at ${at}`);
      const cut = stream.subarray(0, at);
      assertSame(kernel.open(cut).inflate(0, MiB), byZlib(cut), () => `round ${round}, cut at ${at}`);
    }
  }
});

withZlib(`${CASES} mutated streams give zlib's bytes, or its refusal`, async () => {
  const seen = { ended: 0, cut: 0, bad: 0 };
  for (let seed = SEED; seed < SEED + CASES / 100; seed++) {
    // Node keeps each of zlib's errors until the event loop turns.
    if (seed % 50 === 0) await sleep(0);
    const pick = seeded(seed);
    const sound = zlib.deflateRawSync(sample(pick(10) ? pick(600) : pick(9000), pick), settings(pick));
    for (let round = 0; round < 100; round++) {
      const stream = Buffer.concat([sound, noise(pick(2) * 24, seed)], pick(5) ? undefined : 1 + pick(sound.length));
      // Most changes go to the start, where the codes are.
      const place = () => pick(pick(2) ? Math.min(stream.length, 60) : stream.length);
      for (let changes = 1 + pick(pick(4) + 1); changes > 0; changes--)
        stream[place()] ^= pick(3) ? 1 << pick(8) : pick(256);
      const theirs = byZlib(stream);
      seen[theirs.state]++;
      const ours = round % 4 ? kernel.open(stream).inflate(0, 8 * MiB) : inSteps(kernel, stream, [pick(stream.length)]);
      assertSame(ours, theirs, () => `seed ${seed}, ${stream.toString("hex")}`);
    }
  }
  assert.ok(
    Object.values(seen).every((count) => count > CASES / 20),
    JSON.stringify(seen),
  );
});

withZlib("a match cannot reach into what an earlier stream left behind", () => {
  const earlier = noise(40_000);
  const stream = zlib.deflateRawSync(Buffer.concat([earlier.subarray(-300), noise(40, 2)]), { dictionary: earlier });
  inSteps(kernel, zlib.deflateRawSync(earlier), [35_000]);
  assert.equal([kernel.open(stream).inflate(0, MiB).state, inSteps(kernel, stream, []).state], ["bad", "bad"]);
});

test("what deflate writes, zlib inflates to the input", () => {
  const pick = seeded(SEED);
  const round = (size) => [size - 1, size, size + 1];
  const sizes = [
    ...Array(12).keys(),
    ...[258, 16_384, 32_768, 65_535, 131_070].flatMap(round),
    ...Array.from({ length: CASES / 300 }, () => pick(3000)),
  ];
  for (const [name, make] of Object.entries(KINDS)) {
    for (const size of [...sizes, ...(name === "skewed" ? [] : round(2 * MiB))]) {
      const content = make(size, pick);
      const [level, split] = [size > MiB ? 6 : pick(10), pick(size + 1)];
      for (const deflater of size > MiB ? [deflate] : [deflate, fallbackDeflater]) {
        const parts = [
          Buffer.from(deflater(content.subarray(0, split), level, false)),
          deflater(content.subarray(split), level, true),
        ];
        assert.ok(same(zlib.inflateRawSync(Buffer.concat(parts)), content), `${name} ${size} ${level} ${split}`);
        assert.ok(same(zlib.inflateRawSync(deflater(content, level, true)), content), `${name} ${size} ${level}`);
      }
    }
  }
});

test("deflate's output depends on nothing that came before, and is about as small as zlib's", () => {
  const pick = seeded(SEED);
  const content = KINDS.text(200_000, pick);
  const first = Buffer.from(deflate(content, 6, true));
  deflate(content.subarray(7), 9, true);
  assert.ok(same(first, deflate(content, 6, true)) && same(first, kernelDeflater()(content, 6, true)));
  assert.ok(deflate(content, 7, true).length < zlib.deflateRawSync(content).length * 1.05);
});

test("the CRC is zlib's for every size and start", () => {
  const bytes = noise(MiB + 700);
  for (const size of [...Array(1300).keys(), 8491, 8492, 8508, 16_700, MiB + 600]) {
    const [part, previous] = [bytes.subarray(size % 17, size + (size % 17)), (size * 2654435761) % 2 ** 32];
    for (const inflater of [kernel, fallbackInflater])
      assert.is(inflater.crc32(part, previous), size ? zlib.crc32(part, previous) : previous);
  }
});

test("a word is found at any place, and never past the end", () => {
  for (const inflater of [kernel, fallbackInflater]) {
    for (const at of [...Array(70).keys(), 16_380, 16_381, 16_383, 16_384, 900_000]) {
      const bytes = Buffer.alloc(at + 9, Buffer.of(0x11, 0x22, 0x34));
      bytes.writeUInt32LE(0xf4332211, at);
      const find = (end) => inflater.open(bytes).find(0xf4332211, 0, end);
      assert.equal([find(at + 9), find(at + 4), find(at + 3)], [at, at, -1]);
    }
  }
});

test.run();
