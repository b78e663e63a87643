// Archives in which it is known which request and which original belongs to each response.
import { createRecord } from "warc-streams";
import { seeded } from "./archives.ts";

export const nameOfRecord = (record) => record?.id.slice("<urn:x:".length, -1);
const idOf = (name) => `<urn:x:${name}>`;
const SITE = "http://example.com";
const KINDS = ["by request", "by response", "both ways", "unlinked", "unlinked", "no request", "no response"];
const REFERENCES = ["id", "url and date", "digest", "id against digest", "url alone"];

/**
 * Interleaved, unlinked and revisited records, shuffled by `seed`. Each POST and each body is unlike any other.
 * `requests` and `originals` give the names of the right ones, by the name of the response.
 */
export function shuffledExchanges(seed: number, requestFirst = seed % 2 === 0, count = 30) {
  const random = seeded(seed);
  const requests = new Map();
  const originals = new Map();
  let second = 0;
  const make = (type, name, path, init = {}) =>
    createRecord({
      type,
      id: idOf(name),
      url: SITE + path,
      date: new Date(Date.UTC(2020, 0, 1, 0, 0, second)),
      ...init,
    });
  const link = (name, isLinked = true) => (isLinked ? { "WARC-Concurrent-To": idOf(name) } : {});
  /** Records that stay side by side, with a key that sorts them into the file. */
  const pieces = [];
  const place = (at, ...records) => pieces.push({ at, records });

  for (let n = 0; n < count; n++, second++) {
    const kind = KINDS[n < KINDS.length ? n : random(KINDS.length)];
    const path = kind === "no response" ? "/unanswered" : `/api${random(2)}`;
    const http = { method: "POST", headers: { "Content-Type": "application/json" } };
    const headers = link(`r${n}`, kind === "by request" || kind === "both ways");
    const request = make("request", `q${n}`, path, { http, body: `{"n":${n}}`, headers });
    const response = make("response", `r${n}`, path, {
      http: {},
      body: `r${n}`,
      headers: link(`q${n}`, kind === "by response" || kind === "both ways"),
    });
    const [first, last] = requestFirst ? [request, response] : [response, request];
    const at = random(1000);
    if (kind === "no request") place(at, response);
    else if (kind === "no response") place(at, request);
    else if (kind === "unlinked") place(at, first, last);
    else {
      place(at, first);
      place(at + 1 + random(300), last);
      if (random(2))
        place(random(1000), make("metadata", `m${n}`, path, { fields: { a: "b" }, headers: link(`r${n}`) }));
    }
    if (kind !== "no response") requests.set(`r${n}`, kind === "no request" ? undefined : `q${n}`);
  }

  for (const [n, reference] of REFERENCES.entries()) {
    const page = (name, path, body) => {
      second++;
      requests.set(name, undefined);
      const made = make("response", name, path, { http: { headers: { "X-Name": name } }, body });
      place(random(1000), made);
      return made;
    };
    const other = page(`other${n}`, `/page${n}`, `old page ${n}`);
    const twin = page(`twin${n}`, `/twin${n}`, `page ${n}`);
    const original = page(`original${n}`, `/page${n}`, `page ${n}`);
    second++;
    const digest = { "WARC-Payload-Digest": original.headers.get("warc-payload-digest") };
    const [headers, right] = {
      id: [{ ...digest, "WARC-Refers-To": twin.id }, twin],
      "url and date": [
        { "WARC-Refers-To-Target-URI": other.url, "WARC-Refers-To-Date": other.headers.get("warc-date") },
        other,
      ],
      digest: [digest, original],
      "id against digest": [{ ...digest, "WARC-Refers-To": other.id }, original],
      "url alone": [{}, original],
    }[reference];
    const path = reference === "url alone" ? `/page${n}` : `/again${n}`;
    place(random(1000), make("revisit", `revisit${n}`, path, { headers: { "WARC-Profile": "x:y", ...headers } }));
    requests.set(`revisit${n}`, undefined);
    originals.set(`revisit${n}`, nameOfRecord(right));
    page(`later${n}`, `/page${n}`, `new page ${n}`);
  }
  return { records: pieces.sort((a, b) => a.at - b.at).flatMap(({ records }) => records), requests, originals };
}
