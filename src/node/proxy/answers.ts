// The proxy's two ways to answer a request: by fetching and recording it, or from an archive alone.

import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Archive } from "../../archive/archive.ts";
import { TOKEN } from "../../codec/warc/field-list.ts";
import type { Answer, CallSettings, Fetched } from "../../fetch/call.ts";
import { Call } from "../../fetch/call.ts";
import { LiveBody } from "../../fetch/live-body.ts";
import { OpenRedirects, RedirectChain } from "../../fetch/redirect-chain.ts";
import type { Hop } from "../../fetch/redirects.ts";
import { notArchived } from "../../fetch/replay/miss.ts";
import type { ReplayOptions } from "../../fetch/replay/replayer.ts";
import { Replayer } from "../../fetch/replay/replayer.ts";
import type { StoredAnswer } from "../../fetch/replay/stored-answer.ts";
import { toAnswer, toWanted } from "../../fetch/replay/stored-answer.ts";
import type { ResponseFacts } from "../../fetch/response.ts";
import { hasNoBody } from "../../fetch/response.ts";
import type { Upload } from "../../fetch/transport.ts";
import { linesOf, uploadBytes } from "../../fetch/upload.ts";
import { NO_BYTES } from "../../platform/bytes.ts";
import type { ArchiveWriter } from "../archive/archive-writer.ts";
import { hasBody, hopFrom } from "./client-request.ts";

export type Answerer = (
  request: IncomingMessage,
  response: ServerResponse,
  tunnel: string | undefined,
) => Promise<void>;

/** These are about the connection to the server, and Node writes its own. */
const HOP_BY_HOP = /^(connection|keep-alive|proxy-connection|transfer-encoding|trailer|upgrade)$/i;

function writeHead(response: ServerResponse, { status, statusText }: ResponseFacts, lines: string[]): void {
  const fields = lines.map((line) => [
    line.slice(0, line.indexOf(":")).trim(),
    line
      .slice(line.indexOf(":") + 1)
      .trim()
      .replace(/\s*[\0-\x08\n-\x1f\x7f]\s*/g, " "),
  ]);
  // A 205 goes on without its body, so a stated length would be waited for in vain.
  const hasOtherLength = status === 205 || fields.some(([name]) => /^transfer-encoding$/i.test(name));
  const kept = fields.filter(
    ([name]) => TOKEN.test(name) && !HOP_BY_HOP.test(name) && !(hasOtherLength && /^content-length$/i.test(name)),
  );
  response.sendDate = false;
  response.writeHead(status < 200 ? 502 : status, statusText.replace(/[^ -~\x80-\xff]/g, " "), kept.flat());
}

/** Each chunk goes on at once. `beforeEnd` is awaited before the one that completes a stated length. */
async function writeBody(
  response: ServerResponse,
  chunks: AsyncIterable<Uint8Array>,
  length: number,
  signal: AbortSignal,
  beforeEnd?: () => Promise<void>,
): Promise<void> {
  // A client may be waiting for the head alone, as of a stream of events.
  // `flushHeaders` would write it as UTF-8, and so change every byte past ASCII.
  if (!(length > 0)) response.write(NO_BYTES);
  let sent = 0;
  for await (const chunk of chunks) {
    sent += chunk.length;
    if (sent >= length) await beforeEnd?.();
    if (response.destroyed) return;
    if (!response.write(chunk)) await once(response, "drain", { signal });
  }
  response.end();
}

/** Calls `onGone` if the client goes away before it has its answer. */
function whenGone(response: ServerResponse, onGone: () => void): void {
  response.once("close", () => response.writableFinished || onGone());
}

async function passStored(response: ServerResponse, answer: StoredAnswer): Promise<void> {
  const gone = new AbortController();
  whenGone(response, () => gone.abort());
  writeHead(response, answer, linesOf(answer.headers));
  if (answer.body)
    await writeBody(response, answer.body(gone.signal), Number(answer.headers.get("content-length")), gone.signal);
  else response.end();
}

async function passLive(response: ServerResponse, call: Call, answer: Fetched): Promise<void> {
  const { asReceived, headers } = answer;
  const gone = new AbortController();
  whenGone(response, () => {
    gone.abort();
    call.abandon(answer);
  });
  // Another `fetch` has decoded the body already.
  const lines = asReceived?.lines() ?? linesOf(headers).filter((line) => !/^content-(encoding|length):/.test(line));
  const length =
    asReceived && !headers.has("transfer-encoding") ? Number(headers.get("content-length") ?? Number.NaN) : Number.NaN;
  if (hasNoBody(answer.method, answer.status) || length === 0) {
    await call.allWritten();
    writeHead(response, answer, lines);
    response.end();
    return;
  }
  writeHead(response, answer, lines);
  await writeBody(response, call.body(answer, asReceived?.body), length, gone.signal, () => call.allWritten());
}

function settingsOf({ headers }: Hop<unknown>): CallSettings {
  // Not `no-cache`, which browsers and copied commands send with no such wish.
  return { cache: /no-store/i.test(headers.get("cache-control") ?? "") ? "no-store" : undefined };
}

export function recordingAnswerer({ recorder, transport }: ArchiveWriter): Answerer {
  return async (request, response, tunnel) => {
    const hop = hopFrom<Upload>(request, tunnel, undefined);
    const call = new Call(recorder, transport(), settingsOf(hop));
    let answer: Answer | undefined;
    whenGone(response, () => answer || call.stop());
    await call.run(async () => {
      // Its iterator alone, since destroying the request would also end the answer.
      const upload = () => new LiveBody(request.iterator({ destroyOnReturn: false }), recorder.options, call.signal);
      answer = await call.send(hasBody(request) ? { ...hop, body: upload() } : hop);
    });
    // The client may be slow, which is no reason to keep the archive open.
    const given = answer as Answer;
    await ("live" in given
      ? passLive(response, call, given).finally(() => call.abandon(given))
      : passStored(response, given));
  };
}

export function replayingAnswerer(archive: Archive, options: ReplayOptions): Answerer {
  const replayer = new Replayer(archive, options);
  const redirects = new OpenRedirects();
  return async (request, response, tunnel) => {
    const hop = hopFrom(request, tunnel, undefined);
    const wanted = toWanted(hop, await uploadBytes(hasBody(request) ? new LiveBody(request, {}) : undefined));
    const chain = new RedirectChain(settingsOf(hop));
    const answer = await redirects.pass(chain, hop, async () => {
      const choice = await replayer.choose(wanted, chain);
      if (!choice) throw await notArchived(replayer, wanted, options);
      return toAnswer(choice, hop, (record) => archive.resolve(record));
    });
    await passStored(response, answer);
  };
}
