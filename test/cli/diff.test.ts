import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { createRecord } from "warc-streams";
import { gzip, readAll, response } from "../support/archives.ts";
import { directoryWith, warcStreams } from "../support/command.ts";
import { crawl, urlOf } from "../support/crawl.ts";

const page = (name, body, status = 200, headers = {}, day = 1) => [
  createRecord({ type: "response", url: urlOf(name), date: new Date(2024, 0, day), http: { status, headers }, body }),
];

test("diff lists what was added, changed or is gone, by decoded content and with revisits resolved", async () => {
  const directory = directoryWith();
  const long = "same ".repeat(500);
  const moved = (location) => page("moved", "", 301, { location });
  await crawl(join(directory, "old"), {}, [
    ...["same", "revisited", "zipped", "busy"].map((name) => page(name, long)),
    ...["edited", "dropped", "deleted"].map((name) => page(name, "old")),
    moved("/a"),
    page("down", "up"),
    page("respelled", "", 302, { location: "/c" }),
  ]);
  await crawl(join(directory, "new"), { dedupe: true }, [
    ...["same", "revisited", "busy"].map((name) => page(name, long, 200, { date: "later" })),
    page("busy", "try later", 503, {}, 2),
    await readAll(response("zipped", "Content-Encoding: gzip\r\n", gzip(long))),
    page("edited", "new", 200, {}, 3),
    page("edited", "old", 200, {}, 2),
    page("deleted", "sorry", 404),
    page("fresh", "new"),
    moved("/b"),
    page("down", "try later", 503),
    page("respelled", "", 302, { location: urlOf("c") }),
  ]);
  const { code, lines, err } = await warcStreams(directory, "diff old new --json");
  const expected = { deleted: "gone", dropped: "gone", edited: "changed", fresh: "added", moved: "changed" };
  assert.equal(
    [code, lines.map((line) => JSON.parse(line))],
    [0, Object.entries(expected).map(([name, change]) => ({ url: urlOf(name), change }))],
  );
  assert.match(err, /^not compared.*down\n$/);
  assert.is((await warcStreams(directory, "diff new new")).out, "");
  assert.is((await warcStreams(directory, "diff old nowhere")).code, 1);
});

test.run();
