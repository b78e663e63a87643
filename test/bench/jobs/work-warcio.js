// The same work with warcio.js.
import { CDXIndexer, WARCParser, WARCRecord } from "warcio";

export const work = {
  async read(source) {
    const total = { records: 0, bytes: 0, ok: 0 };
    for await (const record of new WARCParser(source)) {
      total.records++;
      if (record.httpHeaders?.statusCode === 200) total.ok++;
      if (record.warcContentLength < 2 ** 24) total.bytes += (await record.readFully(true)).length;
      else for await (const chunk of record.contentReader) total.bytes += chunk.length;
    }
    return total;
  },

  async cdx(reader) {
    const total = { records: 0 };
    const indexer = new CDXIndexer({ format: "cdxj" });
    for await (const entry of indexer.iterIndex([{ reader, filename: "f" }]))
      total.records += Math.sign(indexer.serialize(entry).length);
    return total;
  },

  /** `slice` gives the chunks of a range of the file. */
  async lookup(slice, places) {
    const start = performance.now();
    const total = { records: places.length, bytes: 0 };
    for (const [offset, length] of places) {
      const record = await WARCParser.parse(await slice(offset, length));
      if (record.warcContentLength < 2 ** 24) total.bytes += (await record.readFully(true)).length;
    }
    return { ...total, each: (performance.now() - start) / places.length };
  },

  async write(pages, WARCSerializer) {
    const total = { records: 0, size: 0 };
    const options = { gzip: true, digest: { algo: "sha-1", prefix: "sha1:", base32: true } };
    for (const { url, headers, body } of pages) {
      async function* content() {
        yield body;
      }
      const record = WARCRecord.create(
        { type: "response", url, warcVersion: "WARC/1.1", httpHeaders: headers },
        content(),
      );
      for await (const bytes of new WARCSerializer(record, options)) total.size += bytes.length;
      total.records++;
    }
    return total;
  },
};
