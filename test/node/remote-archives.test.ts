import { test } from "uvu";
import * as assert from "uvu/assert";
import { urlSource } from "warc-streams";
import { bytes, fails, gzip, readAll, record } from "../support/archives.ts";
import { serve } from "../support/http-server.ts";

const members = Array.from({ length: 10 }, (_, index) => gzip(record(`r${index}`)));
const file = bytes(...members);

/** Answers ranges with no total, and with `most` bytes at a time. */
function ranges({ headers }, response, { most = Infinity, more = {}, statesRange = true } = {}) {
  const [, first, last] = /(\d+)-(\d*)/.exec(headers.range);
  const [start, end] = [Number(first), Math.min(last ? Number(last) + 1 : Infinity, file.length, Number(first) + most)];
  if (start >= file.length) return response.writeHead(416).end();
  response
    .writeHead(206, { ...(statesRange && { "content-range": `bytes ${start}-${end - 1}/*` }), ...more })
    .end(file.subarray(start, end));
}

test("with no total size, every record is read and the size is found, whatever HEAD says", async () => {
  for (const [status, length] of [
    [403, 243],
    [403, 0],
    [200, 7],
    [200, file.length],
  ]) {
    for (const options of [{ most: members[0].length }, { statesRange: false }]) {
      await using site = await serve((request, response) =>
        request.method === "HEAD"
          ? response.writeHead(status, { "content-length": length }).end()
          : ranges(request, response, options),
      );
      const url = new URL(site.origin);
      assert.equal([(await readAll(url)).length, await urlSource(url).size()], [10, file.length]);
    }
  }
});

test("an archive that is served with a Content-Encoding is refused", async () => {
  await using site = await serve((request, response) =>
    ranges(request, response, { more: { "content-encoding": "gzip" } }),
  );
  const outcome = await readAll(new URL(site.origin)).catch((error) => error);
  assert.match(outcome.message, "Content-Encoding");
});

test("Retry-After is waited for, more often than other faults are tried, up to a limit", async () => {
  await using site = await serve((request, response) => {
    if (request.url === "/never") return response.writeHead(429, { "retry-after": 3600 }).end();
    return site.requests.length <= 5
      ? response.writeHead(503, { "retry-after": Number(site.requests.length === 1) }).end()
      : ranges(request, response);
  });
  const started = Date.now();
  assert.is((await readAll(new URL(site.origin))).length, 10);
  assert.ok(Date.now() - started >= 1000);
  assert.match((await fails(readAll(new URL("/never", site.origin)), "source-failed")).message, "3600 s");
});

test.run();
