import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import type { Connector } from "../client/connect.ts";
import { headBytes } from "../client/request.ts";
import { hopFrom } from "./client-request.ts";

/** Sends the request on as it came, and then joins the two sockets. WARC has no form for what follows, so nothing is stored. */
export async function passWebSocket(
  connector: Connector,
  request: IncomingMessage,
  client: Duplex,
  tunnel: string | undefined,
): Promise<void> {
  const { url: address, method, asSent } = hopFrom(request, tunnel, undefined);
  const url = new URL(address);
  const gone = new AbortController();
  client.once("close", () => gone.abort());
  const server = (await connector.open(url, connector.proxyFor(url), gone.signal, { isTunnel: true })).detach();
  server.write(headBytes(`${method} ${asSent?.target} HTTP/1.1`, asSent?.lines ?? []));
  client.on("close", () => server.destroy()).pipe(server);
  server.on("error", () => client.destroy()).pipe(client);
}
