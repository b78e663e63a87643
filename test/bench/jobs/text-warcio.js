// text-warcio.js FILE: prints the title and text of each page as JSON lines, with warcio.js and htmlparser2.
import { createReadStream } from "node:fs";
import { Parser } from "htmlparser2";
import { WARCParser } from "warcio";

const BLOCK = /^(p|div|br|li|tr|h\d|pre|dd|dt|table|section)$/;

for await (const record of new WARCParser(createReadStream(process.argv[2]))) {
  if (record.warcType !== "response" || !record.httpHeaders?.headers.get("content-type")?.includes("html")) continue;
  const page = { url: record.warcTargetURI, date: record.warcDate, title: "", text: "" };
  let open = "";
  new Parser({
    onopentagname: (name) => (open = name),
    onclosetag(name) {
      open = "";
      if (BLOCK.test(name)) page.text += "\n";
    },
    ontext(text) {
      if (open !== "script" && open !== "style") page[open === "title" ? "title" : "text"] += text;
    },
  }).end(await record.contentText());
  console.log(JSON.stringify({ ...page, text: page.text.replace(/\s*\n\s*/g, "\n") }));
}
