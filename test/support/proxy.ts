import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { connect as connectSecurely } from "node:tls";
import { startProxy } from "warc-streams/proxy";
import { directoryWith } from "./command.ts";
import { certificate } from "./raw-server.ts";

export const caDirectory = directoryWith();

/** A proxy that trusts the tests' servers, and goes to them directly. */
export const proxyFor = (directory, options = {}) =>
  startProxy(directory, { caDirectory, proxy: false, tls: { ca: certificate.cert }, ...options });

/** A client that speaks no HTTP of its own. `until` gives what has come since its last call, once that matches. */
export function talkOn(socket) {
  let received = "";
  let wake = () => {};
  const note = (data) => {
    received += data.toString("latin1");
    wake();
  };
  socket
    .on("data", note)
    .on("error", () => {})
    .on("close", () => note("<closed>"));
  async function until(pattern) {
    while (!pattern.test(received) && !received.endsWith("<closed>")) await new Promise((resolve) => (wake = resolve));
    const all = received;
    received = "";
    return all;
  }
  function ask(request, pattern) {
    socket.write(request, "latin1");
    return until(pattern);
  }
  return { socket, ask, until };
}

export const talkTo = (proxy) => talkOn(connect(Number(new URL(proxy.url).port), "127.0.0.1"));

/** The same inside a tunnel to that HTTPS origin, trusting the proxy's CA alone. */
export async function tunnelTo(proxy, origin) {
  const { socket, ask } = talkTo(proxy);
  const { host, hostname } = new URL(origin);
  await ask(`CONNECT ${host} HTTP/1.1\r\n\r\n`, /\r\n\r\n/);
  const secure = connectSecurely({
    socket: socket.removeAllListeners("data"),
    host: hostname,
    ca: readFileSync(proxy.caPath),
  });
  await once(secure, "secureConnect");
  return talkOn(secure);
}
