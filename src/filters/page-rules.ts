import { payloadDigestOf } from "../captures/capture.ts";
import { parseUrl } from "../captures/urls/normalize.ts";
import { quote } from "../io/errors.ts";
import { fingerprintOf } from "./fingerprint.ts";
import { RecentMap } from "./hashes.ts";
import { regexTest } from "./match.ts";
import { pageOf } from "./page.ts";
import { type Cluster, PageClusters, REMEMBERED_PAGES } from "./page-clusters.ts";
import { checkCount, invalid, type Rule } from "./rule.ts";

const PAGE_TYPES = /^text\/(html|plain)$|xhtml/;
const MESSAGE_TYPES = /^text\/(html|plain)$|^(text|application)\/(.*\+)?(json|xml)$/;

const folded = (text: string) => text.toLowerCase().replace(/\s+/g, " ").replaceAll("’", "'");

/**
 * Drops pages whose visible text holds one of the keywords, whatever the case and spacing, and later revisits of them.
 * A regular expression (a `RegExp`, or text after `re:`) is tried on the page's source instead.
 */
export function blockText(...keywords: (string | RegExp)[]): Rule {
  const tests = keywords.map((keyword) => {
    const regex = regexTest(keyword);
    const phrase = folded(`${keyword}`).trim();
    if (!phrase || phrase === "re:") throw invalid("an empty keyword would match every page");
    return (source: string, text: string) => (regex ? regex(source) : text.includes(phrase));
  });
  const reasons = new RecentMap<string>(REMEMBERED_PAGES);
  return {
    name: "block-text",
    async checkCapture(capture) {
      const digest = payloadDigestOf(capture.main);
      const page = await pageOf(capture, MESSAGE_TYPES);
      if (!page) return digest && capture.main.type === "revisit" ? reasons.get(digest) : undefined;
      const text = folded(page.text);
      const keyword = keywords.find((_, index) => tests[index](page.source, text));
      const reason = keyword && `the page says ${quote(`${keyword}`)}`;
      if (reason && digest) reasons.set(digest, reason);
      return reason;
    },
  };
}

/**
 * Keeps at most `limit` near-identical pages for each host: those that differ only in a few tokens, times or echoes of
 * their own address. Only HTML and plain text are compared, and redirects never are.
 */
export function maxRepeats(limit: number): Rule {
  checkCount("the limit", limit);
  const clusters = new PageClusters();
  const byDigest = new RecentMap<Cluster>(REMEMBERED_PAGES);
  const verdictOn = (cluster: Cluster) =>
    cluster.kept >= limit ? `more than ${limit} pages like ${cluster.firstUrl}` : () => cluster.kept++;
  return {
    name: "max-repeats",
    async checkCapture(capture) {
      const { main } = capture;
      const url = parseUrl(main.url ?? "");
      const status = main.http?.status ?? 200;
      // What sets a redirect or a part apart is in its head.
      if (!url || status === 206 || (status >= 300 && status < 400)) return undefined;
      const digest = payloadDigestOf(main);
      const page = await pageOf(capture, PAGE_TYPES);
      if (!page) {
        const cluster = main.type === "revisit" ? byDigest.get(`${url.host} ${digest}`) : undefined;
        return cluster && verdictOn(cluster);
      }
      const cluster = clusters.of(fingerprintOf(page, url), url);
      if (digest) byDigest.set(`${url.host} ${digest}`, cluster);
      return verdictOn(cluster);
    },
  };
}
