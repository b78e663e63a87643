import { createRecord } from "warc-streams";
import { createArchive, openArchive } from "warc-streams/node";
import { collect, nameOf } from "./archives.ts";
import { recordsIn } from "./command.ts";

export const urlOf = (name) => `http://example.com/${name}`;

export function exchange(name, body, date?) {
  const request = createRecord({ type: "request", url: urlOf(name), date, http: {} });
  return [
    request,
    createRecord({
      type: "response",
      url: urlOf(name),
      date,
      http: {},
      body,
      headers: { "WARC-Concurrent-To": request.id },
    }),
  ];
}

export async function crawl(directory, options, exchanges) {
  const archive = await createArchive(directory, options);
  await Promise.all(exchanges.map((records) => archive.writeAll(records)));
  await archive.close();
}

export const contents = async (directory) =>
  Promise.all(
    (await collect(await openArchive(directory))).map(async (one) => `${nameOf(one)}=${await one.body.text()}`),
  );
export const typesIn = async (directory) =>
  (await recordsIn(directory)).filter(({ type }) => type !== "request").map(({ type }) => type);
