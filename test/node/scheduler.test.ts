import { test } from "uvu";
import * as assert from "uvu/assert";
import { fetchFailure, isPassingError } from "../../src/fetch/failures.ts";
import { Scheduler } from "../../src/node/crawl/scheduler.ts";

test("a list of a million hosts is read only a little ahead", async () => {
  let read = 0;
  function* urls() {
    while (read < 1e6) yield { url: `http://h${read++}.test/` };
  }
  const stop = new AbortController();
  let done = 0;
  const onDone = () => ++done === 1000 && stop.abort();
  await new Scheduler(urls(), {
    concurrency: 4,
    delayFor: () => 0,
    retries: 0,
    signal: stop.signal,
    attempt: async () => ({}),
    onDone,
  }).run();
  assert.ok(done >= 1000 && read < 12_000, `${read}`);
});

test("a host far down the list is not held up by one that must wait", async () => {
  const urls = [...Array.from({ length: 30_000 }, (_, at) => `http://slow.test/${at}`), "http://other.test/"];
  const stop = new AbortController();
  const done = [];
  const onDone = ({ url }) => done.push(url) === 2 && stop.abort();
  await new Scheduler(
    urls.map((url) => ({ url })),
    {
      concurrency: 4,
      delayFor: () => 60_000,
      retries: 0,
      signal: stop.signal,
      attempt: async () => ({}),
      onDone,
    },
  ).run();
  assert.equal(done, [urls[0], urls.at(-1)]);
});

test("an error's code decides on another try, whatever its message says", () => {
  const error = (message, code?) => fetchFailure(Object.assign(new Error(message), { code }));
  const errors = [
    error("lookup of redirect.certificate.test", "EAI_AGAIN"),
    error("timeout", "CERT_HAS_EXPIRED"),
    error("ECONNRESET"),
  ];
  assert.equal(errors.map(isPassingError), [true, false, false]);
});

test.run();
