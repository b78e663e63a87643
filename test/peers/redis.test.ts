import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import KeyvRedis from "@keyv/redis";
import Keyv from "keyv";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Filter, keyvStore, uniqueUrls } from "warc-streams/filters";
import { fails } from "../support/archives.ts";
import { directoryWith } from "../support/command.ts";
import { findProgram } from "../support/runtimes.ts";

async function startRedis() {
  const probe = createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const args = ["--bind", "127.0.0.1", "--port", `${port}`, "--save", "", "--dir", directoryWith()];
  const server = spawn(findProgram("redis-server"), args, { stdio: ["ignore", "pipe", "inherit"] });
  process.on("exit", () => server.kill());
  await new Promise((resolve, reject) => {
    let log = "";
    server.stdout.on("data", (data) => (log += data).includes("Ready to accept") && resolve(undefined));
    server.on("exit", () => reject(new Error(log)));
  });
  return { server, url: `redis://127.0.0.1:${port}` };
}

test("seen URLs outlast a connection to Redis, and a refused write is an error", async () => {
  const { server, url } = await startRedis();
  const [first, second] = [new Keyv(new KeyvRedis(url)), new Keyv(new KeyvRedis(url))];
  const passing = async (keyv, paths) => {
    const filter = new Filter([uniqueUrls(keyvStore(keyv))]);
    const drops = await Promise.all(paths.map((path) => filter.checkUrl(`https://example.com/${path}`)));
    return paths.filter((_, index) => !drops[index]);
  };
  try {
    assert.equal(await passing(first, ["a", "a#top", "b?x=1&y=2", "a"]), ["a", "b?x=1&y=2"]);
    await first.disconnect();
    assert.equal(await passing(second, ["b?y=2&x=1", "c", "a"]), ["c"]);
    assert.is(await second.store.client.dbSize(), 3);
    await second.store.client.configSet("maxmemory", "1");
    await fails(passing(second, ["d"]), "source-failed");
  } finally {
    await Promise.allSettled([first.disconnect(), second.disconnect()]);
    server.kill();
  }
});

test.run();
