import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { createServer as createTlsServer } from "node:tls";
import { generate } from "selfsigned";
import { bytes, sleep, text } from "./archives.ts";
import { directoryWith } from "./command.ts";

const altNames = [
  { type: 2, value: "localhost" },
  { type: 7, ip: "127.0.0.1" },
];
export const certificate = await generate([{ name: "commonName", value: "localhost" }], {
  keyType: "ec",
  algorithm: "sha256",
  extensions: [{ name: "subjectAltName", altNames }],
});

function isWholeRequest(request) {
  const bodyAt = request.indexOf("\r\n\r\n") + 4;
  if (bodyAt < 4) return false;
  if (/transfer-encoding: chunked/i.test(request)) return request.endsWith("\r\n0\r\n\r\n");
  return request.length - bodyAt >= Number(/content-length: (\d+)/i.exec(request)?.[1] ?? 0);
}

/** A server that speaks no HTTP of its own: `answer(path, socket, request)` gives the exact bytes, or writes them itself. */
export async function startRawServer(answer, { secure = false } = {}) {
  const sockets = new Set();
  const seen = { requests: [], connections: 0 };
  const serve = (socket) => {
    let request = "";
    seen.connections++;
    sockets.add(socket.on("error", () => {}));
    socket.on("data", async (data) => {
      request += text(data);
      if (!isWholeRequest(request)) return;
      const whole = request;
      request = "";
      seen.requests.push(whole);
      const reply = await answer(whole.split(" ")[1], socket, whole);
      if (reply) socket.write(bytes(reply));
    });
  };
  const server = secure
    ? createTlsServer({ key: certificate.private, cert: certificate.cert }, serve)
    : createServer(serve);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(seen, {
    origin: `${secure ? "https" : "http"}://127.0.0.1:${server.address().port}`,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  });
}

export const ok = (body, headers = "") =>
  bytes(`HTTP/1.1 200 OK\r\n${headers}Content-Length: ${body.length}\r\n\r\n`, body);

/** An origin on loopback where nothing listens. */
export async function closedOrigin() {
  const server = await startRawServer(() => {});
  server.close();
  return server.origin;
}

export const hasTinyproxy = spawnSync("which", ["tinyproxy"]).status === 0;

/** Debian's tinyproxy, with the user "scraper" and the password "pr0xy-secret". */
export async function startTinyproxy() {
  const { port } = new URL(await closedOrigin());
  const config = `Port ${port}\nListen 127.0.0.1\nAllow 127.0.0.1\nBasicAuth scraper pr0xy-secret\nDisableViaHeader Yes\nLogLevel Critical\n`;
  const child = spawn("tinyproxy", ["-d", "-c", join(directoryWith({ config }), "config")], { stdio: "ignore" });
  const isUp = () =>
    new Promise((resolve) => {
      const socket = connect(Number(port), "127.0.0.1", () => resolve(socket.destroy())).on("error", () =>
        resolve(false),
      );
    });
  for (let tries = 0; tries < 200 && !(await isUp()); tries++) await sleep(20);
  return { url: `http://scraper:pr0xy-secret@127.0.0.1:${port}`, close: () => child.kill("SIGKILL") };
}
