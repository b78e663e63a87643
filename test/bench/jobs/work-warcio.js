// The same work with warcio.js.
import { WARCParser, WARCRecord } from "warcio";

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
