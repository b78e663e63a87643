import { existsSync } from "node:fs";
import type { Archive } from "../../archive/archive.ts";
import { Redactor } from "../../captures/secrets/redactor.ts";
import { withoutUserInfo } from "../../captures/urls/sent-url.ts";
import { toHeaders } from "../../codec/http/head.ts";
import { isPassingError } from "../../fetch/failures.ts";
import { followRedirects, type Hop } from "../../fetch/redirects.ts";
import { ignore, iterateStream } from "../../io/async/iterate.ts";
import { messageOf, plural, WarcError } from "../../io/errors.ts";
import { basicAuthorization } from "../../io/sources/basic-auth.ts";
import { isWorthRetrying, retryAfterOf } from "../../io/sources/retry.ts";
import { type ArchiveWriter, createArchive } from "../../node/archive/archive-writer.ts";
import { openArchive } from "../../node/archive/open-archive.ts";
import { type Attempt, Scheduler } from "../../node/crawl/scheduler.ts";
import { UrlList } from "../../node/crawl/url-list.ts";
import { OPEN } from "../../node/files/archive-paths.ts";
import { defineCommand, required, UsageError, wholeNumber } from "../command.ts";
import { ARCHIVE_FLAGS, archiveOptions, parseHeaders } from "../fetch-flags.ts";
import { fetchRules } from "../fetch-rules.ts";
import { RULE_FLAGS } from "../rule-flags.ts";
import { formatBytes, STOP_SIGNALS, say, startProgress } from "../terminal.ts";
import { parseDuration } from "../units.ts";
import { gatherUrls } from "../url-list.ts";

/** After Ctrl-C, captures in flight get this long before they are truncated. */
const GRACE = 2000;

/** Whether the URL, and each one that it redirects to, has a whole capture that another try would not improve. */
async function isArchived(archive: Archive, url: string): Promise<boolean> {
  async function answer(hop: Hop<never>) {
    const record = await archive.get(hop.url);
    if (!record?.http?.status || record.headers.has("warc-truncated")) return { status: 500, headers: new Headers() };
    return { status: record.http.status, headers: toHeaders(record.http.headers.rawLines()) };
  }
  const first = { url, method: "GET", headers: new Headers(), body: undefined, redirected: false };
  return followRedirects(first, { redirect: "follow" }, answer, ignore).then(
    ({ status }) => !isWorthRetrying(status),
    () => false,
  );
}

async function fetchOnce(
  archive: ArchiveWriter,
  url: string,
  common: Headers,
  shown: (url: string) => string,
): Promise<Attempt> {
  const authorization = basicAuthorization(new URL(url));
  const headers = new Headers(common);
  if (authorization) headers.set("authorization", authorization);
  try {
    const { status, body, headers: answered } = await archive.fetch(withoutUserInfo(url), { headers });
    if (body) for await (const _ of iterateStream(body));
    if (isWorthRetrying(status))
      return { failure: `status ${status}`, retry: true, retryAfter: retryAfterOf(answered) };
    if (status >= 400) say(`archived with status ${status}: ${shown(url)}`);
    return {};
  } catch (error) {
    const failure = messageOf(error).replace(/^fetch failed: /, "");
    return {
      failure,
      retry: isPassingError(error),
    };
  }
}

export const command = defineCommand({
  usage: ["URL... -o DIR_OR_FILE", "-i LIST -o DIR_OR_FILE"],
  about: `Fetches URLs into a directory of WARCs, or appends them to one .warc.gz, with the bytes that the server sent.
Names each URL that failed, and then exits with 1. A status such as 404 is archived, and is no failure.`,
  flags: {
    input: { short: "i", value: "LIST", multiple: true, help: 'a file with one URL a line; "-" is stdin' },
    output: {
      short: "o",
      value: "PATH",
      help: "a directory, or a file whose name ends in .warc.gz, .warc.zst or .warc",
    },
    concurrency: { short: "c", value: "N", help: "requests at once; default: 4" },
    delay: { value: "DURATION", help: "between two URLs of one host, such as 500ms or 2s; default: none" },
    retries: { value: "N", help: "further tries after a network fault, 429 or 5xx; default: 2" },
    resume: { help: "leave out URLs that the output already has" },
    header: { short: "H", value: "'NAME: VALUE'", multiple: true, help: "a header for every request" },
    ...ARCHIVE_FLAGS,
    ...RULE_FLAGS,
    "dry-run": { help: "print the URLs that the rules drop, and fetch nothing" },
  },
  examples: ["https://example.com/ -o example.warc.gz", "-i urls.txt -o archives/ --delay 1s --dedupe --resume"],
  async run(operands, values) {
    const output = values["dry-run"] ? "" : required(values.output, "-o DIR_OR_FILE");
    if (output === "-" || /\.(wacz|arc|gz|zst)$/.test(output.replace(/\.warc\.\w+$/, ""))) {
      throw new UsageError("the output is a directory, or a file whose name ends in .warc.gz, .warc.zst or .warc");
    }
    const pace = {
      concurrency: wholeNumber("--concurrency", values.concurrency, 1) ?? 4,
      delay: parseDuration("--delay", values.delay) ?? 0,
      retries: wholeNumber("--retries", values.retries) ?? 2,
    };
    const headers = parseHeaders(values.header);
    const hiding = new Redactor({ redact: values.redact });
    const shown = (url: string) => hiding.url(url);
    const rules = await fetchRules(values, shown);
    const given = await gatherUrls(operands, values.input);
    required(given.size || undefined, "a URL, or -i LIST,");
    const listed = new UrlList();
    for (const url of given) if (await rules.acceptUrl(url)) listed.add(url);
    if (values["dry-run"]) {
      say(`${plural(listed.size, "URL")} would be fetched, and ${rules.dropped.before} dropped`);
      return 0;
    }
    const resumes = values.resume && (existsSync(output) || existsSync(output + OPEN));

    const archive = await createArchive(output, {
      ...archiveOptions(values),
      accept: rules.acceptCapture,
      undecoded: true,
    }).catch((error) => {
      throw error instanceof WarcError && error.code.startsWith("invalid-") ? new UsageError(error.message) : error;
    });
    for (const { filename, cut } of archive.recovered)
      say(`finished ${filename}, which was left open${cut ? `, less ${formatBytes(cut)} of a torn record` : ""}`);
    const stop = new AbortController();
    const interrupt = () => {
      if (!stop.signal.aborted) say("stopping; --resume goes on from here");
      archive.close({ signal: AbortSignal.timeout(stop.signal.aborted ? 0 : GRACE) }).catch(ignore);
      stop.abort();
    };
    for (const signal of STOP_SIGNALS) process.on(signal, interrupt);

    const total = { fetched: 0, failed: 0, had: 0 };
    const progress = startProgress(listed.size, (count) => `${count}`);
    try {
      const earlier = resumes ? await openArchive(output, { recover: true }) : undefined;
      const urls = new UrlList();
      for (const url of listed) {
        if (stop.signal.aborted) break;
        if (earlier && (await isArchived(earlier, url))) total.had++;
        else urls.add(url);
      }
      progress.advance?.(total.had);
      await new Scheduler(urls, {
        ...pace,
        signal: stop.signal,
        async attempt(url) {
          const attempt = await fetchOnce(archive, url, headers, shown);
          // With a full disk, say, every other URL would fail too.
          if (archive.hasFailed) stop.abort();
          return attempt;
        },
        onDone(url, failure) {
          total[failure ? "failed" : "fetched"]++;
          progress.advance?.(1);
          if (failure) say(`failed: ${shown(url)}: ${failure}`);
        },
      }).run();
    } finally {
      progress.stop();
      await archive.close();
      for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
    }
    const left = listed.size - total.fetched - total.failed - total.had;
    const others = Object.entries({
      failed: total.failed,
      "already there": total.had,
      "not fetched": left,
      "dropped before fetching": rules.dropped.before,
      "captures dropped": rules.dropped.after,
    }).filter(([, count]) => count);
    say(
      [
        `${plural(total.fetched, "URL")} fetched into ${output}`,
        ...others.map(([what, count]) => `${count} ${what}`),
      ].join(", "),
    );
    return stop.signal.aborted ? 130 : Number(total.failed > 0);
  },
});
