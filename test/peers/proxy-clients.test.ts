import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import got from "got";
import { HttpsProxyAgent } from "hpagent";
import { CookieJar } from "tough-cookie";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { gzip } from "../support/archives.ts";
import { launchChromium } from "../support/chromium.ts";
import { COMMAND, directoryWith, start } from "../support/command.ts";
import { serve } from "../support/http-server.ts";
import { certificate, closedOrigin } from "../support/raw-server.ts";

const PASSWORD = "c0rrect-horse";
const FORM = `user=ann&password=${PASSWORD}`;
const LOGIN = `<link rel="icon" href="data:,"><form method="post" action="/login">
  <input name="user"><input name="password" type="password"><button>Log in</button></form>`;
const APP = `<link rel="icon" href="data:,"><script type="module">
  const ask = async (...request) => (await fetch(...request)).text();
  const answers = [await ask("/api/news?_=" + Date.now()), await ask("/api/weather?cb=" + Math.random())];
  for (const q of ["maps", "charts", "maps"])
    answers.push(await ask("/api/search", { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify({ q }) }));
  document.body.innerHTML += "<output>" + answers.join("|") + "</output>";
</script>`;

/** Each answer has a number of its own, so one that is replayed out of turn shows. */
function startShop() {
  let count = 0;
  return serve(
    ({ address: { pathname }, method, headers, body }, response) => {
      const show = (page) =>
        response.writeHead(200, { "content-type": "text/html", "content-encoding": "gzip" }).end(gzip(page));
      const go = (location, more = {}) => response.writeHead(303, { location, ...more }).end();
      if (pathname === "/login" && method === "GET") show(LOGIN);
      else if (pathname === "/login")
        go("/account", body === FORM ? { "set-cookie": "sid=t0ken-of-ann; HttpOnly; Secure" } : {});
      else if (!headers.cookie?.includes("sid=t0ken-of-ann")) go("/login");
      else show(pathname === "/account" ? `${APP}<h1>Hello Ann ${++count}</h1>` : `${pathname} ${body} ${++count}`);
    },
    { key: certificate.private, cert: certificate.cert },
  );
}

async function startCommand(directory, ...flags) {
  // Whatever a browser asks of other hosts ends at a closed port.
  const nowhere = await closedOrigin();
  const env = { PATH: process.env.PATH, HTTP_PROXY: nowhere, HTTPS_PROXY: nowhere, NO_PROXY: "127.0.0.1" };
  const { child, done } = start([...COMMAND, "proxy", "out", "--ca-dir", "ca", "--ca", "site.pem", ...flags], {
    cwd: directory,
    env,
  });
  let advice = "";
  child.stderr.on("data", (data) => (advice += data));
  const url = `${(await once(child.stdout, "data"))[0]}`.trim();
  while (!advice.includes("Ctrl-C")) await once(child.stderr, "data");
  const stop = async () => {
    child.kill("SIGINT");
    assert.is((await done).code, 0, advice);
  };
  return { url, caPath: join(directory, "ca", "ca.pem"), fingerprint: /spki-list=(\S+)/.exec(advice)[1], stop };
}

const CLIENTS = {
  async curl(origin, { url, caPath }) {
    const common = ["-sSL", "--compressed", "--noproxy", "", "--proxy", url, "--cacert", caPath, "-b", ""];
    const steps = [[`${origin}/account`], ["-d", FORM, `${origin}/login`], [`${origin}/api/news?_=${Date.now()}`]];
    const { out, err } = await start(["curl", ...steps.flatMap((step) => ["--next", ...common, ...step]).slice(1)])
      .done;
    return out + err;
  },

  // As it is by default: told of the proxy by the environment alone, in a process of its own.
  async axios(origin, { url, caPath }) {
    const script = `const axios = require("axios");
      (async () => {
        const first = await axios.get("${origin}/account");
        const login = await axios.post("${origin}/login", "${FORM}", { maxRedirects: 0, validateStatus: null });
        const headers = { cookie: login.headers["set-cookie"][0].split(";")[0] };
        const account = await axios.get("${origin}" + login.headers.location, { headers });
        console.log(first.data, account.data, (await axios.get("${origin}/api/news?_=" + Date.now(), { headers })).data);
      })();`;
    const env = { PATH: process.env.PATH, HTTPS_PROXY: url, NODE_EXTRA_CA_CERTS: caPath };
    const { out, err } = await start([process.execPath, "--no-deprecation", "-e", script], { env }).done;
    return out + err;
  },

  async got(origin, { url, caPath }) {
    const client = got.extend({
      cookieJar: new CookieJar(),
      agent: { https: new HttpsProxyAgent({ proxy: url }) },
      https: { certificateAuthority: readFileSync(caPath) },
    });
    return [
      await client(`${origin}/account`).text(),
      await client.post(`${origin}/login`, { form: { user: "ann", password: PASSWORD } }).text(),
      await client(`${origin}/api/news?_=${Date.now()}`).text(),
    ].join();
  },

  async Chromium(origin, { url, fingerprint }) {
    const browser = await launchChromium({
      proxy: { server: url },
      args: [`--ignore-certificate-errors-spki-list=${fingerprint}`],
    });
    try {
      const page = await browser.newPage();
      await page.goto(`${origin}/account`);
      const first = await page.textContent("button");
      await page.fill("[name=user]", "ann");
      await page.fill("[name=password]", PASSWORD);
      await page.click("button");
      return [first, await page.textContent("h1"), await page.textContent("output")].join();
    } finally {
      await browser.close();
    }
  },
};

for (const [name, client] of Object.entries(CLIENTS)) {
  test(`${name} logs in through the proxy, and gets the same from the archive alone`, async () => {
    const directory = directoryWith({ "site.pem": certificate.cert });
    const shop = await startShop();
    const through = async (...flags) => {
      const proxy = await startCommand(directory, "--compression", "none", ...flags);
      return client(shop.origin, proxy).finally(proxy.stop);
    };
    const live = await through().finally(shop[Symbol.asyncDispose]);
    assert.match(live, /Log in[\s\S]*Hello Ann 1[\s\S]*\/api\/news {2}2/);
    assert.is(await through("--replay", "only"), live);
    for (const file of readdirSync(join(directory, "out")))
      assert.not.match(readFileSync(join(directory, "out", file), "latin1"), /c0rrect|t0ken/);
  });
}

test.run();
