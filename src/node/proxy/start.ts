import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { Redactor } from "../../captures/secrets/redactor.ts";
import type { CloseOptions } from "../../codec/writer.ts";
import { GRACE } from "../../fetch/call.ts";
import { hasGlobalDispatcher } from "../../fetch/dispatchers.ts";
import { ignore, unlessAborted } from "../../io/async/iterate.ts";
import { WarcError } from "../../io/errors.ts";
import type { ArchiveOptions, ArchiveWriter } from "../archive/archive-writer.ts";
import { createArchive } from "../archive/archive-writer.ts";
import { openArchive } from "../archive/open-archive.ts";
import type { ProxyServer } from "../client/proxies.ts";
import { hostOf, parseProxy, portOf, proxyFromEnvironment } from "../client/proxies.ts";
import { toPath } from "../files/open-file.ts";
import { recordingAnswerer, replayingAnswerer } from "./answers.ts";
import { Authority, usualCaDirectory } from "./authority.ts";
import { ProxyListener } from "./server.ts";
import { passWebSocket } from "./websocket.ts";

const LOOPBACK = /^(127(\.\d+){3}|::1|localhost)$/;

/** Options for `startProxy`. `proxy` is the upstream one. */
export interface ProxyOptions extends Omit<ArchiveOptions, "replay"> {
  /** Default: any free one. */
  port?: number;
  /** The address to listen on. Any but a loopback one needs a `password`. Default: 127.0.0.1. */
  host?: string;
  /** What clients must give, with any user name. */
  password?: string;
  /** Where the CA is kept, and made on first use. Default: `warc-streams` in the user's configuration directory. */
  caDirectory?: string | URL;
  /** `"only"` answers from the archive and never connects. `"missing"` records the rest. Both match as `loose` does. */
  replay?: "missing" | "only";
  /** Is told of each request that the proxy had to answer with an error. The URL has its secrets replaced. */
  onError?: (error: unknown, url: string) => void;
}

/** A proxy that is listening. */
export interface RunningProxy extends AsyncDisposable {
  /** What to give clients as their proxy. */
  readonly url: string;
  /** The certificate file that clients must trust, for HTTPS. */
  readonly caPath: string;
  /** The same for Chromium's `--ignore-certificate-errors-spki-list`. */
  readonly caFingerprint: string;
  /** What it records into. Undefined under `replay: "only"`. */
  readonly archive: ArchiveWriter | undefined;
  /** Finishes the captures in flight and the archive. Those still going after two seconds, or at `signal`, are truncated. */
  close(options?: CloseOptions): Promise<void>;
}

/**
 * Starts an HTTP proxy that stores all that passes through it, as `createArchive` would. It opens HTTPS with a CA of its
 * own, which it never installs anywhere, and checks each server's certificate.
 *
 * ```ts
 * await using proxy = await startProxy("archives", { dedupe: true });
 * execFile("curl", ["--proxy", proxy.url, "--cacert", proxy.caPath, "https://example.com/"]);
 * ```
 */
export async function startProxy(location: string | URL, given: ProxyOptions = {}): Promise<RunningProxy> {
  const { host = "127.0.0.1", port = 0, password, replay, onError } = given;
  const refuse = (reason: string) => new WarcError("invalid-argument", reason);
  if (replay !== undefined && replay !== "missing" && replay !== "only") throw refuse('replay is "missing" or "only"');
  if (password === "" || (!password && !LOOPBACK.test(host)))
    throw refuse(`a proxy on ${host} needs a password, or anyone who reaches it could use it`);
  const isItself = (other?: ProxyServer) =>
    other && portOf(other.url) === port && (LOOPBACK.test(hostOf(other.url)) || hostOf(other.url) === host);
  if (given.proxy && isItself(parseProxy(given.proxy))) throw refuse("the upstream proxy cannot be this one");
  // The shell may still have the variables that were set for its clients.
  const isNamedForClients = ["http", "https"].some((scheme) =>
    isItself(proxyFromEnvironment(new URL(`${scheme}://site.invalid`))),
  );
  const options = { loose: true, ...given, proxy: given.proxy ?? (isNamedForClients ? false : undefined) };
  const redactor = new Redactor(options);
  const authority = await Authority.open(toPath(given.caDirectory ?? usualCaDirectory()));
  const archive = replay === "only" ? undefined : await createArchive(location, { ...options, replay });
  let closing: Promise<void> | undefined;
  const listener = new ProxyListener({
    authority,
    password,
    answer: archive ? recordingAnswerer(archive) : replayingAnswerer(await openArchive(location), options),
    async passWebSocket(...socket) {
      if (!archive) throw new WarcError("not-archived", "WebSockets are not archived");
      // They would go direct, past whatever route the caller has chosen.
      if (options.fetch || (!options.proxy && hasGlobalDispatcher()))
        throw refuse("a WebSocket cannot be sent through fetch");
      return passWebSocket(archive.connector, ...socket);
    },
    // What closing cuts short is no news.
    onError: (error, url) => closing ?? onError?.(error, redactor.url(url)),
  });
  try {
    await once(listener.server.listen(port, host), "listening");
  } catch (error) {
    await archive?.close();
    throw error;
  }

  async function finish(signal: AbortSignal): Promise<void> {
    await unlessAborted(listener.stopListening(), signal).catch(ignore);
    await Promise.resolve(archive?.close({ signal })).finally(() => listener.dropConnections());
  }
  const close = ({ signal = AbortSignal.timeout(GRACE) }: CloseOptions = {}) => (closing ??= finish(signal));
  const address = listener.server.address() as AddressInfo;
  const shownHost =
    { "0.0.0.0": "127.0.0.1", "::": "[::1]" }[address.address] ??
    (address.family === "IPv6" ? `[${address.address}]` : address.address);
  return {
    url: `http://${shownHost}:${address.port}`,
    caPath: authority.path,
    caFingerprint: authority.fingerprint,
    archive,
    close,
    [Symbol.asyncDispose]: () => close(),
  };
}
