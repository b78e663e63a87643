import { test } from "uvu";
import * as assert from "uvu/assert";
import { proxyFromEnvironment } from "../../src/node/client/proxies.ts";

function proxyWith(variables, url) {
  const names = Object.keys(process.env).filter((name) => /_proxy$/i.test(name));
  const before = names.map((name) => [name, process.env[name]]);
  for (const name of names) delete process.env[name];
  Object.assign(process.env, variables);
  try {
    return proxyFromEnvironment(new URL(url))?.url.href;
  } finally {
    for (const name of Object.keys(variables)) delete process.env[name];
    Object.assign(process.env, Object.fromEntries(before));
  }
}

test("a proxy with no scheme is a plain one, and each scheme has its variable", () => {
  assert.is(proxyWith({ HTTPS_PROXY: "p.test:3128" }, "https://a.test/"), "http://p.test:3128/");
  assert.is(proxyWith({ HTTPS_PROXY: "p.test:3128" }, "http://a.test/"), undefined);
  assert.is(proxyWith({ all_proxy: "p.test:1" }, "http://a.test/"), "http://p.test:1/");
  assert.throws(() => proxyWith({ ALL_PROXY: "socks5://p.test:1" }, "http://a.test/"), /a proxy is written/);
});

test("NO_PROXY takes domains, addresses and ranges", () => {
  for (const [list, direct, proxied] of [
    ["corp.test", ["corp.test", "wiki.CORP.test."], ["notcorp.test"]],
    [" .a.test , *.b.test c.test:81", ["a.test", "x.a.test", "x.b.test", "c.test:81"], ["c.test"]],
    ["10.0.0.0/8,192.0.2.1,0.1,1.2.3.4/99", ["10.9.8.7", "192.0.2.1"], ["11.0.0.1", "192.0.2.10", "1.2.3.4"]],
    ["::1,fd00::/8,[2001:db8::1]:81", ["[::1]", "[fd12::1]", "[2001:db8::1]:81"], ["[2001:db8::1]"]],
    ["*", ["a.test", "10.0.0.1"], []],
  ]) {
    const isDirect = (host) => !proxyWith({ http_proxy: "p.test:1", NO_PROXY: list }, `http://${host}/`);
    assert.equal([...direct, ...proxied].filter(isDirect), direct, list);
  }
});

test.run();
