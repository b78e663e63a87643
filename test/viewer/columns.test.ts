import { test } from "uvu";
import * as assert from "uvu/assert";
import { Column } from "../../src/viewer/rows/columns.ts";

test("a column keeps every number exactly as its pages widen", () => {
  const values = [0, 1, 255, 256, 2 ** 32 - 1, 2 ** 32, 2 ** 53 - 1, -1, 0.5, 7];
  for (const given of [values, values.toReversed()]) {
    const column = new Column();
    for (const [at, value] of given.entries()) column.set(65_530 + at, value);
    assert.equal(
      given.map((_, at) => column.get(65_530 + at)),
      given,
    );
  }
});

test.run();
