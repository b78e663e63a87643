import { Redactor } from "../../captures/secrets/redactor.ts";
import { ignore } from "../../io/async/iterate.ts";
import { plural } from "../../io/errors.ts";
import type { ArchiveWriter } from "../../node/archive/archive-writer.ts";
import { crawl } from "../../node/crawl/crawl.ts";
import type { CrawlOptions } from "../../node/crawl/options.ts";
import { asUsageError, defineCommand, required, UsageError, wholeNumber } from "../command.ts";
import { ARCHIVE_FLAGS, archiveOptions, parseHeaders, sayRecovered } from "../fetch-flags.ts";
import { fetchRules } from "../fetch-rules.ts";
import { checkOutputName } from "../output.ts";
import { RULE_FLAGS } from "../rule-flags.ts";
import { onStopSignal, say, startStatusLine } from "../terminal.ts";
import { parseDuration } from "../units.ts";
import { gatherUrls } from "../url-list.ts";

export const command = defineCommand({
  usage: ["URL... -o DIR_OR_FILE", "-i LIST -o DIR_OR_FILE"],
  about: `Fetches URLs into a directory of WARCs, or appends them to one .warc.gz, with the bytes that the server sent.
When it follows links, it stays on each URL's host and under its directory, and obeys robots.txt.
Names each URL that failed, and then exits with 1. A status such as 404 is archived, and is no failure.`,
  flags: {
    input: { short: "i", value: "LIST", multiple: true, help: 'a file with one URL a line; "-" is stdin' },
    output: {
      short: "o",
      value: "PATH",
      help: "a directory, or a file whose name ends in .warc.gz, .warc.zst or .warc",
    },
    depth: { value: "N", help: "follow links this far; default: 0" },
    "page-requisites": {
      short: "p",
      help: "also fetch each page's styles, scripts, pictures and frames, from any host",
    },
    sitemap: { help: "also fetch the pages in the site's sitemaps" },
    mirror: { short: "m", help: "all three, with no limit on depth" },
    "ignore-robots": { help: "follow links where robots.txt forbids it" },
    concurrency: { short: "c", value: "N", help: "requests at once; default: 4" },
    delay: {
      value: "DURATION",
      help: "between two URLs of one host, such as 500ms or 2s; default: none, or 250ms when following links",
    },
    retries: { value: "N", help: "further tries after a network fault, 429 or 5xx; default: 2" },
    resume: { help: "leave out URLs that the output already has" },
    revalidate: { help: "ask whether what the output has is still current, and store a 304 as a revisit" },
    cookies: { value: "FILE", help: "start with the cookies of this Netscape cookie file" },
    header: { short: "H", value: "'NAME: VALUE'", multiple: true, help: "a header for every request" },
    ...ARCHIVE_FLAGS,
    ...RULE_FLAGS,
    "dry-run": { help: "print the URLs that the rules drop, and fetch nothing" },
  },
  examples: [
    "https://example.com/ -o example.warc.gz",
    "-i urls.txt -o archives/ --delay 1s --dedupe --resume",
    "https://example.com/docs/ -o archives/ --mirror",
  ],
  async run(operands, values) {
    const output = values["dry-run"] ? "" : required(values.output, "-o DIR_OR_FILE");
    checkOutputName(output, "a directory or a WARC", /^warc$/);
    if (output === "-" || /\.(gz|zst)$/.test(output.replace(/\.warc\.\w+$/, ""))) {
      throw new UsageError("the output is a directory, or a file whose name ends in .warc.gz, .warc.zst or .warc");
    }
    const hiding = new Redactor({ redact: values.redact });
    const rules = await fetchRules(values, (url) => hiding.url(url));
    const options: CrawlOptions = {
      ...archiveOptions(values),
      depth: wholeNumber("--depth", values.depth) ?? (values.mirror ? Infinity : 0),
      pageRequisites: values["page-requisites"] || values.mirror,
      sitemap: values.sitemap || values.mirror,
      ignoreRobots: values["ignore-robots"],
      concurrency: wholeNumber("--concurrency", values.concurrency, 1),
      delay: parseDuration("--delay", values.delay),
      retries: wholeNumber("--retries", values.retries),
      resume: values.resume,
      revalidate: values.revalidate,
      headers: parseHeaders(values.header),
      cookies: values.cookies,
      acceptUrl: rules.acceptUrl,
      accept: rules.acceptCapture,
    };
    const urls = await gatherUrls(operands, values.input);
    required(urls.size || undefined, "a URL, or -i LIST,");
    if (values["dry-run"]) {
      let count = 0;
      for (const url of urls) count += Number(await rules.acceptUrl(url));
      say(`${plural(count, "URL")} would be fetched, and ${rules.dropped.before} dropped`);
      return 0;
    }

    const stop = new AbortController();
    let archive: ArchiveWriter | undefined;
    const forgetSignals = onStopSignal(() => {
      if (!stop.signal.aborted) say("stopping; --resume goes on from here");
      else archive?.close({ signal: AbortSignal.abort() }).catch(ignore);
      stop.abort();
    });
    const progress = startStatusLine();
    let hasForbiddenSeed = false;
    const totals = await crawl(urls, output, {
      ...options,
      signal: stop.signal,
      onOpen(opened) {
        archive = opened;
        sayRecovered(opened);
      },
      onUrl({ url, result, status = 200, reason, isSeed }, { fetched, archived, queued, failed }) {
        progress.show(`${fetched + archived} done, ${queued} queued, ${failed} failed`);
        if (result === "failed") say(`failed: ${url}: ${reason}`);
        else if (reason) say(`${url}: ${reason}`);
        else if (result === "fetched" && status >= 400) say(`status ${status}: ${url}`);
        else if (result === "forbidden" && isSeed) say(`robots.txt forbids ${url}`);
        hasForbiddenSeed ||= result === "forbidden" && isSeed;
      },
    })
      .catch(asUsageError)
      .finally(() => {
        progress.stop();
        forgetSignals();
      });
    const others = Object.entries({
      failed: totals.failed,
      "already there": totals.archived,
      "forbidden by robots.txt": totals.forbidden,
      "not fetched": totals.queued,
      "dropped before fetching": rules.dropped.before,
      "dropped after fetching": rules.dropped.after,
    }).filter(([, count]) => count);
    say(
      [
        `${plural(totals.fetched, "URL")} fetched into ${output}`,
        ...others.map(([what, count]) => `${count} ${what}`),
      ].join(", "),
    );
    return stop.signal.aborted ? 130 : Number(totals.failed > 0 || hasForbiddenSeed);
  },
});
