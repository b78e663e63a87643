import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { text } from "node:stream/consumers";

/** A loopback server for `await using`. `answer` gets the request with its `body` as text, and its `address` as a URL. */
export async function serve(answer, tls = undefined) {
  const requests = [];
  const server = (tls ? createSecureServer(tls) : createServer()).on("request", async (request, response) => {
    requests.push(
      Object.assign(request, { body: await text(request).catch(() => ""), address: new URL(request.url, origin) }),
    );
    answer(request, response);
  });
  await once(server.listen(0, "127.0.0.1", 2048), "listening");
  const origin = `http${tls ? "s" : ""}://127.0.0.1:${server.address().port}`;
  async function close() {
    server.close();
    server.closeAllConnections();
  }
  return { origin, requests, server, [Symbol.asyncDispose]: close };
}
