// A site whose answers depend on what came before: logins, polls, cursors, languages and a counter.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { seeded, sleep } from "./archives.ts";

export async function startStatefulSite(seed = 0) {
  const random = seeded(seed);
  const counts = new Map();
  const requests = [];
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://site");
    const { headers, method } = request;
    const body = await text(request);
    requests.push(`${method} ${request.url}`);
    const count = counts.get(request.url) ?? 0;
    counts.set(request.url, count + 1);
    // Answers that overlap end in another order than they began.
    await sleep(random(4));
    const send = (content, more = {}, status = 200) =>
      response.writeHead(status, { "content-type": "text/html", ...more }).end(`${content}`);
    const isMember = /session=member/.test(headers.cookie ?? "");
    const pageFrom = (cursor = 0) =>
      JSON.stringify({ items: [`item ${cursor}`, count], next: cursor < 2 ? cursor + 1 : null });
    const routes = {
      "/login": () => send("", { location: "/account", "set-cookie": "session=member; HttpOnly" }, 303),
      "/logout": () => send("", { location: "/account", "set-cookie": "session=; Max-Age=0" }, 302),
      "/account": () => send(isMember ? `<p>member</p><a href="/job?id=a">job</a>` : "<p>guest</p>"),
      "/gate": () =>
        /seen=1/.test(headers.cookie ?? "")
          ? send("inside")
          : send("", { location: "/gate", "set-cookie": "seen=1" }, 302),
      "/job": () => send(`<p>${["queued", "running", "done"][count % 3]}</p>`),
      "/by-header": () => send(pageFrom(Number(headers["x-cursor"] ?? 0))),
      "/by-body": () => send(pageFrom(JSON.parse(body).cursor)),
      "/price": () => send(`${headers["accept-language"]} ${count >> 2}`, { vary: "Accept-Language" }),
      "/to-counter": () => send("", { location: "/counter" }, Number(searchParams.get("status"))),
      "/counter": () => send(count),
      "/echo": () => send(`${method} ${body} ${count}`),
      "/flaky": () => send(count, {}, count ? 200 : 503),
      "/tagged": () => (headers["if-none-match"] ? send("", { etag: '"1"' }, 304) : send("tagged", { etag: '"1"' })),
    };
    (routes[pathname] ?? (() => send("the same page")))();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    origin: `http://127.0.0.1:${server.address().port}`,
    requests,
    close: () => server.close().closeAllConnections(),
  };
}
