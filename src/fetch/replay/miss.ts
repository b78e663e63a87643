import type { Archive } from "../../archive/archive.ts";
import type { Candidate } from "../../archive/candidate.ts";
import { canAnswer, toCandidate } from "../../archive/candidate.ts";
import type { Located } from "../../archive/catalog.ts";
import type { MatcherOptions, Wanted } from "../../archive/match.ts";
import { bodyOfWanted } from "../../archive/match.ts";
import { methodOf } from "../../captures/capture.ts";
import type { FormField, NamePatterns } from "../../captures/form-fields.ts";
import { bodyFields, queryFields } from "../../captures/form-fields.ts";
import type { MatchOptions, RequestBody } from "../../captures/request-identity.ts";
import { bodyIdentity, matters, pathText, splitUrl, storedBody } from "../../captures/request-identity.ts";
import { Redactor, redactedNames } from "../../captures/secrets/redactor.ts";
import { postQuery } from "../../captures/urls/post-query.ts";
import { sentUrl, withoutQuery } from "../../captures/urls/sent-url.ts";
import { keyOf } from "../../captures/urls/surt.ts";
import { quote, WarcError } from "../../io/errors.ts";
import { toByteString } from "../../platform/bytes.ts";
import { addTo } from "../../platform/maps.ts";
import { conflictOf, countedHeaders } from "./header-agreement.ts";
import type { Replayer } from "./replayer.ts";

/** How many captures of the same path are compared, to find the nearest. */
const COMPARED = 500;
const BODIES_COMPARED = 20;

/** The names whose values differ. Values are not shown, since they may be secrets. */
function differingNames(ours: FormField[], theirs: FormField[], ignored?: NamePatterns, loose?: boolean): string[] {
  const [a, b] = [ours, theirs].map((fields) => {
    const values = new Map<string, string[]>();
    for (const field of fields) if (matters(field, ignored, loose)) addTo(values, pathText(field), field.value);
    return values;
  });
  return [...new Set([...a.keys(), ...b.keys()])].filter(
    (name) => JSON.stringify(a.get(name)) !== JSON.stringify(b.get(name)),
  );
}

function urlDifferences(ours: string, theirs: string, { ignoreParams, loose }: MatchOptions): string[] {
  const [a, b] = [ours, theirs].map(splitUrl);
  const origin = (address: string) => address.split("/", 3).join("/");
  const parameters = differingNames(a.fields, b.fields, ignoreParams, loose).map(
    (name) => `the parameter ${quote(name)}`,
  );
  const isReordered =
    !loose &&
    !ignoreParams?.length &&
    !parameters.length &&
    ours.slice(a.address.length) !== theirs.slice(b.address.length);
  return [
    ...(origin(a.address) !== origin(b.address) ? ["the scheme or host"] : []),
    ...(a.address.slice(origin(a.address).length) !== b.address.slice(origin(b.address).length) ? ["the path"] : []),
    ...(isReordered ? ["the order or spelling of its parameters"] : parameters),
  ];
}

function bodyDifferences(ours: RequestBody, theirs: RequestBody | undefined, options: MatchOptions): string[] {
  if (theirs && bodyIdentity(ours, 0, options) === bodyIdentity(theirs, 0, options)) return [];
  const [a, b] = [ours, theirs].map((body) => body && bodyFields(toByteString(body.bytes), body.contentType));
  if (!a || !b) return ["the body"];
  const names = differingNames(a, b, options.ignoreFields, options.loose);
  return names.length ? names.map((name) => `the field ${quote(name)}`) : ["the order or spelling of its fields"];
}

async function neighboursOf({ catalog }: Archive, url: string): Promise<Located[]> {
  const path = keyOf(withoutQuery(url));
  const found: Located[] = [];
  // Those of its path, starting at its own key; failing that, the next of its host.
  for (const [prefix, start] of [[`${path} `], [`${path}?`, keyOf(url)], [`${path}?`]]) {
    let count = 0;
    for await (const located of catalog.find(prefix, start && start > prefix ? start : prefix)) {
      found.push(located);
      if (++count === COMPARED) break;
    }
  }
  const host = `${path.split(")", 1)[0]})`;
  for (const start of found.length ? [] : [path, path.replace(/[^/]*$/, ""), host])
    for await (const located of catalog.find(host, start > host ? start : host)) return [located];
  return found;
}

async function describeNearest(
  archive: Archive,
  wanted: Wanted,
  redactor: Redactor,
  options: MatcherOptions,
): Promise<string> {
  const posted = queryFields(postQuery(wanted.method, wanted.headers.get("content-type") ?? "", wanted.body));
  const ranked = (await neighboursOf(archive, wanted.url)).map((located) => {
    const url = redactor.url(sentUrl(located.entry.url));
    const bodyDistance = differingNames(posted, queryFields(located.entry.requestBody ?? "")).length;
    return {
      located,
      url,
      method: located.entry.method ?? "GET",
      differences: urlDifferences(wanted.url, url, options),
      bodyDistance,
    };
  });
  const distance = ({ method, differences }: (typeof ranked)[0]) =>
    differences.length + (method === wanted.method ? 0 : 100);
  const byDistance = (list: typeof ranked) =>
    list.sort((a, b) => distance(a) - distance(b) || a.bodyDistance - b.bodyDistance);
  const closest = byDistance(ranked).slice(0, wanted.method === "GET" ? 1 : BODIES_COMPARED);
  for (const one of closest) {
    const record = await archive.catalog.load(one.located);
    const request = await archive.requests.of(record, one.located.file);
    if (request) one.method = methodOf(request);
    if (one.method !== wanted.method) one.differences.unshift("the method");
    else if (request) {
      const body = await storedBody(request);
      one.differences.push(...bodyDifferences(bodyOfWanted(wanted), body && redactor.requestBody(body), options));
    }
    if (!one.differences.length)
      one.differences = headerDifferences(wanted.headers, toCandidate({ ...one, record }, request));
  }
  const [nearest] = byDistance(closest);
  if (!nearest) return "; it has nothing from that host";
  const { method, url, differences } = nearest;
  const listed =
    differences.slice(0, 5).join(", ") + (differences.length > 5 ? ` and ${differences.length - 5} more` : "");
  return `; the nearest is ${method} ${quote(url, URL_SHOWN)}${listed ? `, which differs in ${listed}` : options.match ? ", which `match` refused" : ""}`;
}

function headerDifferences(headers: Headers, candidate: Candidate): string[] {
  if (!canAnswer(candidate, headers)) return [`being a ${candidate.status}, which this request did not ask for`];
  const name = conflictOf(candidate, countedHeaders(candidate.sent ?? []), countedHeaders(headers));
  return name ? [`the header ${quote(name)}`] : [];
}

export const URL_SHOWN = 300;

/** The error for a request that has no capture. It names the nearest one, and what differs. It shows no secret. */
export async function notArchived(
  { archive, matcher }: Replayer,
  given: Wanted,
  options: MatcherOptions,
): Promise<WarcError> {
  const nearby = (await neighboursOf(archive, given.url)).flatMap(({ entry }) => redactedNames(entry.key));
  const redactor = new Redactor({ redact: options.redact }).with(new Set(nearby));
  const wanted = matcher.redacted(given, redactor);
  const nearest = await archive.catalog.search(() => describeNearest(archive, wanted, redactor, options));
  return new WarcError(
    "not-archived",
    `the archive has no capture of ${wanted.method} ${quote(wanted.url, URL_SHOWN)}${nearest}`,
  );
}
