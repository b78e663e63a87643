// deno run -RW examples/deno-stage.ts IN OUT: copies an archive, with the scripts taken out of its pages.
import * as warc from "warc-streams";

const withoutScripts = warc.stage(async function* (records: AsyncIterable<warc.HttpRecord>) {
  for await (const record of records) {
    const isPage = record.type === "response" && record.http?.headers.get("content-type")?.includes("html");
    const text = isPage ? await record.body.text() : "";
    const body = text.replace(/<script\b.*?<\/script>/gis, "");
    yield body === text ? record : record.with({ body });
  }
});

const input = await Deno.open(Deno.args[0]);
const output = await Deno.open(Deno.args[1], { write: true, createNew: true });
await input.readable
  .pipeThrough(warc.bytesToGzipMembers())
  .pipeThrough(warc.membersToRecords())
  .pipeThrough(warc.recordsToHttp())
  .pipeThrough(warc.dechunk())
  .pipeThrough(warc.decodeContent())
  .pipeThrough(withoutScripts)
  .pipeThrough(warc.httpToRecords())
  .pipeThrough(warc.recordsToMembers())
  .pipeThrough(
    warc.gzipMembersToBytes({ onRecord: ({ type, url }, { offset }) => console.log(offset, type, url ?? "") }),
  )
  .pipeTo(output.writable, { preventAbort: true });
