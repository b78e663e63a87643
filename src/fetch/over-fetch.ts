import { formatRunStamp, RUN_FIELD } from "../captures/run-stamp.ts";
import { ExchangeRedactor } from "../captures/secrets/exchange.ts";
import { withoutFragment } from "../captures/urls/sent-url.ts";
import { listCodings } from "../codec/http/codings.ts";
import { createRecord, createRecordOver, newRecordId } from "../codec/record/create.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { toTimestamp } from "../codec/warc/dates.ts";
import { toStream } from "../io/async/to-stream.ts";
import { chunksOf } from "../io/sources/source.ts";
import { builtin } from "../platform/builtins.ts";
import type { CaptureOptions } from "./capture-options.ts";
import { ownRouteOf } from "./dispatchers.ts";
import { responseRecord } from "./from-response.ts";
import { LiveBody, liveSpool } from "./live-body.ts";
import type { RecordingOptions } from "./recording-fetch.ts";
import type { Hop } from "./redirects.ts";
import type { SentRequest } from "./sent-request.ts";
import { requestLines, timedProtocol, watchRequest } from "./sent-request.ts";
import type { Ending, Exchange, FetchArguments, Transport, Upload } from "./transport.ts";
import { fieldsOf, uploaded } from "./upload.ts";

/** What `fetch` itself drops on a redirect to another origin. */
const ORIGIN_BOUND = ["authorization", "proxy-authorization", "cookie"];

async function requestRecord(
  hop: Hop<Upload>,
  lines: string[],
  secrets: ExchangeRedactor,
  date: Date,
  responseId: string,
  options: CaptureOptions,
) {
  const { body, truncated } = await uploaded(hop);
  const stored = await secrets.request({ lines, body, layers: listCodings(hop.headers.get("content-encoding") ?? "") });
  return createRecordOver(
    {
      type: "request",
      url: secrets.url,
      date,
      digest: options.digest,
      headers: { "WARC-Concurrent-To": responseId, "WARC-Truncated": truncated, ...stored.field },
      http: { method: hop.method, headers: fieldsOf(stored.lines) },
    },
    { source: stored.body, layers: stored.layers },
  );
}

/** A browser shows only where its redirects ended. This stands for them, so that the URL that was asked for replays. */
function hiddenRedirect(from: string, to: string, date: Date, fields: object, options: CaptureOptions): WarcRecord {
  return createRecord({
    type: "response",
    url: from,
    date,
    digest: options.digest,
    headers: { ...fields, "WARC-Inferred": "redirect" },
    http: { status: 302, statusText: "Redirect Hidden By The Client", headers: { Location: to } },
  });
}

export function toExchange(
  hop: Hop<Upload>,
  response: Response,
  sent: SentRequest,
  date: Date,
  options: RecordingOptions,
): Exchange {
  const { status, statusText, headers } = response;
  const { method } = hop;
  const url = response.redirected ? withoutFragment(response.url) : hop.url;
  const facts = { status, statusText, headers, url, redirected: hop.redirected || response.redirected };
  if (status === 0) {
    const fields = { "hidden-response": response.type };
    const records = async ({ redactor }: Ending) => [
      createRecord({ type: "metadata", url: redactor.url(url), date, fields }),
    ];
    return { ...facts, body: undefined, opaque: response, records };
  }
  // Of a redirect that it cannot see, the library knows only that a POST most likely became a GET.
  const last = url !== hop.url && method === "POST" ? { ...hop, url, method: "GET", body: undefined } : { ...hop, url };
  async function records(ending: Ending): Promise<WarcRecord[]> {
    const { stamp, redactor, callSecrets } = ending;
    /** The request of a hop, and what its response needs. */
    async function begin(one: Hop<Upload>, hopNumber: number) {
      const id = newRecordId();
      const secrets = new ExchangeRedactor(redactor, one.url, () => liveSpool(options), callSecrets);
      const request = await requestRecord(one, requestLines(one, sent, !options.fetch), secrets, date, id, options);
      // Replay looks for a run's captures only from its start on, so one that was made earlier goes by its date.
      const run = toTimestamp(date) < stamp.run.slice(0, 14) ? undefined : formatRunStamp({ ...stamp, hop: hopNumber });
      return { request, secrets, fields: { "WARC-Record-ID": id, "WARC-Concurrent-To": request.id, [RUN_FIELD]: run } };
    }
    const hidden = url !== hop.url ? await begin(hop, stamp.hop) : undefined;
    const { request, secrets, fields } = await begin(last, stamp.hop + Number(hidden !== undefined));
    const protocols = { "WARC-Protocol": sent.protocols.length ? sent.protocols : timedProtocol(hop.url) };
    return [
      ...(hidden
        ? [hidden.request, hiddenRedirect(hidden.secrets.url, secrets.url, date, hidden.fields, options)]
        : []),
      request,
      await responseRecord(response, ending, secrets, { ...options, date, method }, { ...fields, ...protocols }),
    ];
  }
  return { ...facts, body: response.body ? chunksOf(response.body) : undefined, records };
}

function settingsOf(given: FetchArguments): object {
  const { cache, credentials, keepalive, mode, referrer, referrerPolicy } = given.request;
  return { cache, credentials, keepalive, mode, referrer, referrerPolicy, ...given.init, ...ownRouteOf(given) };
}

/** Sends requests through a `fetch`, and keeps what it shows of them. */
export function overFetch(fetchOne: typeof fetch, options: RecordingOptions): Transport {
  // A browser gives `redirect: "manual"` an empty response, so there it must do the following itself.
  const showsRedirects = builtin("fs") !== undefined || !("location" in globalThis);
  return (given) => {
    const redirect = showsRedirects ? "manual" : given?.request.redirect;
    // Integrity is checked on the last hop's body, after that is stored.
    const settings = { ...(given && settingsOf(given)), integrity: "", redirect };
    return {
      staysAtOrigin: (name) => ORIGIN_BOUND.includes(name),
      async send(hop, signal) {
        const date = new Date();
        const { method, headers, body } = hop;
        const upload = body instanceof LiveBody ? { body: toStream(body.follow()), duplex: "half" } : { body };
        const [response, sent] = await watchRequest(hop, () =>
          fetchOne(hop.url, { ...settings, method, headers, ...upload, signal } as RequestInit),
        );
        return toExchange(hop, response, sent, date, options);
      },
    };
  };
}
