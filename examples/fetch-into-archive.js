// node examples/fetch-into-archive.js OUT.warc.gz [URL...]
import { readWarc, recordingFetch, WarcWriter } from "warc-streams";
import { createFile, openFile } from "warc-streams/node";
import { startSite } from "./site.js";

const [path = "example.warc.gz", ...given] = process.argv.slice(2);
const urls = given.length ? given : (await startSite()).urls;

const writer = new WarcWriter(createFile(path));
const recording = recordingFetch(writer);
try {
  for (const url of urls) {
    const response = await recording(url);
    console.log("fetched", response.status, response.url, (await response.text()).length);
  }
} finally {
  await writer.close();
}

for await (const record of readWarc(await openFile(path), { filter: ({ type }) => type === "response" })) {
  console.log("stored", record.http.status, record.url, (await record.body.text()).length, "at offset", record.offset);
}
