import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join, resolve } from "node:path";
import { text as textOf } from "node:stream/consumers";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { gzip, readAll, text } from "../support/archives.ts";
import { directoryWith, start } from "../support/command.ts";

const PAGE = `<link rel="icon" href="data:,"><script type="module">
  const headers = { Authorization: "Bearer " + "hush".repeat(2) };
  document.cookie = "visitor=" + "hush".repeat(2);
  const next = await (await fetch("data" + 1, { headers })).text();
  for (const body of ["a", "b", "a"]) await fetch("/post", { method: "POST", body });
  await fetch("/analytics/hit").catch(() => {});
  await fetch(next);
</script>`;

async function crawl(cwd, ...args) {
  const { code, err } = await start([process.execPath, resolve("examples/browser-crawl.js"), ...args], { cwd }).done;
  assert.is(code, 0, err);
}

const requestsIn = (records) =>
  Promise.all(
    records
      .filter(({ type }) => type === "request")
      .map(async ({ http, body }) => `${http.method} ${http.target} ${await body.text()}`.trim()),
  );

test("the example archives what scripts request, through the rules and without credentials", async () => {
  const seen = new Map();
  const server = createServer(async (request, response) => {
    seen.set(request.url, request.headers);
    await textOf(request);
    if (request.url === "/") return response.writeHead(302, { location: "/app/" }).end();
    const body = request.url === "/app/" ? PAGE : "/named-by-the-server";
    response.writeHead(200, { "content-type": "text/html", "content-encoding": "gzip" }).end(gzip(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const directory = directoryWith();
  await crawl(directory, `http://127.0.0.1:${server.address().port}/`, "out.warc.gz").finally(() => server.close());

  const records = await readAll(readFileSync(join(directory, "out.warc.gz")));
  assert.equal(await requestsIn(records), [
    "GET /",
    "GET /app/",
    "GET /app/data1",
    "POST /post a",
    "POST /post b",
    "GET /named-by-the-server",
  ]);
  assert.not.ok(seen.has("/analytics/hit"));
  const { authorization, cookie } = seen.get("/app/data1");
  assert.equal([authorization, cookie], ["Bearer hushhush", "visitor=hushhush"]);
  for (const { block } of records) assert.not.match(text(await block.bytes()), "hushhush");
});

test("with no argument, the example crawls a site of its own", async () => {
  const directory = directoryWith();
  await crawl(directory);
  const [name] = readdirSync(join(directory, "archives"));
  const requests = await requestsIn(await readAll(readFileSync(join(directory, "archives", name))));
  assert.is(requests.filter((line) => line.includes("/calendar/")).length, 5);
  assert.equal(
    requests.filter((line) => line.startsWith("POST")),
    ["POST /search maps", "POST /search charts"],
  );
});

test.run();
