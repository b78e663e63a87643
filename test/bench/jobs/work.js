// What the benchmark times with warc-streams, in any runtime. `how` is "function" or "stages".

import * as warc from "warc-streams";
import { fetchAll } from "./fetch-all.js";

const through = (source, ...stages) => stages.reduce((stream, stage) => stream.pipeThrough(stage), source);
const parsed = (source, how) =>
  how === "stages" ? through(source, warc.bytesToGzipMembers(), warc.membersToRecords()) : warc.readWarc(source);

export const work = {
  /** Parses every HTTP head and reads every body. */
  async read(source, how) {
    const total = { records: 0, bytes: 0, ok: 0 };
    const records = parsed(source, how);
    for await (const record of how === "stages"
      ? through(records, warc.recordsToHttp(), warc.dechunk(), warc.decodeContent())
      : records) {
      total.records++;
      if (record.http?.status === 200) total.ok++;
      if (record.block.size < 2 ** 24) total.bytes += (await record.body.bytes()).length;
      else for await (const chunk of record.body) total.bytes += chunk.length;
    }
    return total;
  },

  async check(source, how) {
    const total = { records: 0, failed: 0 };
    for await (const record of parsed(source, how)) {
      total.records++;
      if (!(await warc.verifyRecord(record)).ok) total.failed++;
    }
    return total;
  },

  async cdx(source, how) {
    const total = { records: 0 };
    for await (const _ of parsed(source, how).pipeThrough(warc.recordsToCdxj({ filename: "f" }))) total.records++;
    return total;
  },

  /** Reads records by offset, with their bodies. */
  async lookup(source, _, places) {
    const start = performance.now();
    const total = { records: places.length, bytes: 0 };
    for (const [offset, length] of places) {
      const { body, block } = await warc.readRecordAt(source, offset, length);
      if (block.size < 2 ** 24) total.bytes += (await body.bytes()).length;
    }
    return { ...total, each: (performance.now() - start) / places.length };
  },

  async filter(source, how) {
    const { byStatus, filterRecords, uniqueUrls } = await import("warc-streams/filters");
    const total = { records: 0 };
    for await (const _ of parsed(source, how).pipeThrough(filterRecords([byStatus("2xx"), uniqueUrls()])))
      total.records++;
    return total;
  },

  /** Fetches and reads the server's pages. Unless `how` is "plain", they are archived too. */
  async capture(site, how) {
    const writer = new warc.WarcWriter(new WritableStream());
    const total = await fetchAll(how === "plain" ? fetch : warc.recordingFetch(writer), site);
    await writer.close();
    return total;
  },

  /** Makes records of the pages, with both digests, and gzips them. "awaited" waits for each before the next. */
  async write(pages, how) {
    const total = { records: 0, size: 0 };
    const sink = new WritableStream({ write: (bytes) => void (total.size += bytes.length) });
    const next = () => {
      const page = pages[total.records];
      if (page) total.records++;
      return (
        page &&
        warc.createRecord({ type: "response", url: page.url, http: { headers: page.headers }, encodedBody: page.body })
      );
    };
    const records = new ReadableStream({
      pull(controller) {
        const record = how === "awaited" ? undefined : next();
        return record ? controller.enqueue(record) : controller.close();
      },
    });
    if (how === "stages") await through(records, warc.recordsToMembers(), warc.gzipMembersToBytes()).pipeTo(sink);
    else {
      const writer = new warc.WarcWriter(sink);
      await records.pipeTo(writer.writable);
      for (let record = next(); record; record = next()) await writer.write(record);
      await writer.close();
    }
    return total;
  },
};
