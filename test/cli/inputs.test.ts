import { existsSync, readFileSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { bytes, gzip, readAll, record, response, text, upload } from "../support/archives.ts";
import { directoryWith, warcStreams } from "../support/command.ts";

const archiveOf = (...names) =>
  bytes(...names.map((name) => gzip(response(name, "Content-Type: text/html\r\n", `<p>page ${name}`))));
const archives = { "a.warc.gz": archiveOf("a"), "b c.warc.gz": archiveOf("b") };

test("a list of inputs as people save it gives what a clean one does", async () => {
  const base = directoryWith(archives);
  const clean = "a.warc.gz\nb c.warc.gz\n";
  const listing = async (list) => warcStreams(directoryWith({ list }), `cdx -i list --base ${base}`);
  const { out } = await listing(clean);
  assert.is(out.split("\n").length, 3);
  for (const list of [
    gzip(clean),
    '\ufeffMy archives\r\n\r\n a.warc.gz \r\n\r\n"b c.warc.gz"',
    "# note\ra.warc.gz\r./b c.warc.gz",
  ]) {
    const result = await listing(list);
    assert.equal([result.code, result.out], [0, out]);
  }
  for (const [list, message] of [
    [Buffer.from(`\ufeff${clean}`, "utf16le"), "UTF-8"],
    ["\r\n", "no input"],
    [archives["a.warc.gz"], "is an archive"],
    [`${clean}typo`, "typo: no such file"],
  ])
    assert.match((await listing(list)).err, message);
});

test("every command that reads archives takes a list under a URL", async () => {
  const url = await upload(archives["a.warc.gz"]);
  const directory = directoryWith({ "warc.paths.gz": gzip(`${url.pathname.slice(1)}\n`) });
  const commands =
    "ls|index|cdx|check|stats|text|grep page|extract --url http://example.com/a|unpack -o u|split --by host -o s|filter -o f.warc|dedupe -o d.warc|repair -o r.warc|recompress -o c.warc|wacz -o w.wacz";
  for (const command of commands.split("|")) {
    const { code, err } = await warcStreams(directory, `${command} --input warc.paths.gz --base ${url.origin}`);
    assert.is(code, 0, `${command}: ${err}`);
  }
});

test("one cut file in a directory is named, the others are read, and the exit code is 1", async () => {
  const directory = directoryWith({
    "1.warc.gz": archiveOf("a", "cut").subarray(0, -30),
    "2.warc.gz": "not an archive",
    "2.wacz": "PK\x03\x04 and no more",
    "3.warc.gz": archiveOf("b"),
  });
  const cases = {
    "ls .": /\/a\n[\s\S]*\/b\n/,
    "cdx .": /\/a .*\n.*\/b /,
    "index .": /\/a.*\n.*\/b/,
    "stats .": /^2 records/,
    "text .": /page a.*\n.*page b/,
    "grep page .": /page a\n.*page b/,
    "extract . --url http://example.com/b": /page b/,
  };
  for (const [args, wanted] of Object.entries(cases)) {
    const { code, out, err } = await warcStreams(directory, args);
    assert.equal(
      [code, wanted.test(out), err.match(/\d\.(warc\.gz|wacz)/g)?.sort()],
      [1, true, ["1.warc.gz", "2.wacz", "2.warc.gz"]],
      `${args}: ${err}`,
    );
  }
});

test("a link to nothing or a whole-file gzip in a directory is named, and the files beside it are read", async () => {
  const [linked, whole] = [directoryWith(archives), directoryWith(archives)];
  symlinkSync("gone", join(linked, "0.warc.gz"));
  writeFileSync(join(whole, "0.warc.gz"), gzip(bytes(response("x", "", "x"), response("y", "", "y"))));
  const lookups = ["cdx .", "extract . --url http://example.com/b", "lookup example.com/* --index ."];
  for (const [directory, commands] of [
    [linked, [...lookups, "repair . -o out.warc"]],
    [whole, lookups],
  ]) {
    for (const command of commands) {
      const { code, out, err } = await warcStreams(directory, command);
      const shown = command.startsWith("repair") ? readFileSync(join(directory, "out.warc"), "latin1") : out;
      assert.equal(
        [code, shown.includes("example.com/b"), err.includes("0.warc.gz")],
        [1, true, true],
        `${command}: ${err}`,
      );
    }
  }
});

test("damage is named with its folder, and an empty file is no damage", async () => {
  const [sound, cut] = [
    directoryWith({ ...archives, "empty.warc.gz": "" }),
    directoryWith({ "a.warc.gz": archiveOf("a", "b").subarray(0, -30) }),
  ];
  assert.is((await warcStreams(sound, "wacz . -o all.wacz")).code, 0);
  for (const command of [`diff . ${cut}`, `wacz a.warc.gz ${cut} -o cut.wacz`])
    assert.match((await warcStreams(sound, command)).err, join(basename(cut), "a.warc.gz"));
});

test("repair takes the records out of a WACZ that is cut short", async () => {
  const directory = directoryWith(archives);
  await warcStreams(directory, "wacz . -o all.wacz");
  const whole = readFileSync(join(directory, "all.wacz"));
  truncateSync(join(directory, "all.wacz"), whole.indexOf(archives["b c.warc.gz"]) + 40);
  const { code } = await warcStreams(directory, "repair all.wacz -o saved.warc.gz");
  const saved = await readAll(readFileSync(join(directory, "saved.warc.gz")));
  assert.equal([code, saved.map(({ url }) => url)], [1, ["http://example.com/a"]]);
});

test("WET and WAT files are found, counted, filtered and looked up", async () => {
  const derived = (name, body, type, mime) =>
    gzip(record(name, body, { type, fields: `WARC-Refers-To: <urn:x:0>\r\nContent-Type: ${mime}\r\n` }));
  const directory = directoryWith({
    "x.wet.gz": bytes(
      derived("a", "Access denied", "conversion", "text/plain"),
      derived("b", "fine", "conversion", "text/plain"),
    ),
    "x.wat.gz": derived("c", '{"Title": "Access denied"}', "metadata", "application/json"),
  });
  const { mime, host } = JSON.parse((await warcStreams(directory, "stats --json .")).out);
  assert.equal([mime["text/plain"].records, mime["application/json"].records, host["example.com"].records], [2, 1, 3]);
  assert.is(
    (await warcStreams(directory, ["filter", ".", "--dry-run", "--block-text", "access denied"])).lines.length,
    2,
  );
  assert.is((await warcStreams(directory, "extract . --url http://example.com/b --payload")).out, "fine");
  assert.match((await warcStreams(directory, "extract . --url http://example.com/c --payload")).out, "Title");
});

test("an output is what its name says, or is refused", async () => {
  const directory = directoryWith(archives);
  const refused = [
    "recompress .har",
    "filter .jsonl",
    "dedupe .warc.bz2",
    "repair .json.gz",
    "cdx .warc.gz",
    "cdx .cdxj.xz",
    "text .warc.gz",
    "wacz .warc.gz",
    "fetch .har",
  ];
  for (const [command, ending] of refused.map((one) => one.split(" "))) {
    const { code } = await warcStreams(
      directory,
      `${command} ${command === "fetch" ? "http://127.0.0.1:1/" : "a.warc.gz"} -o out${ending}`,
    );
    assert.equal([code, existsSync(join(directory, `out${ending}`))], [2, false], command + ending);
  }
  await warcStreams(directory, "recompress a.warc.gz out.warc.wet");
  const { out } = await warcStreams(directory, "cdx a.warc.gz");
  await warcStreams(directory, "cdx a.warc.gz -o out.cdxj.gz");
  assert.equal(
    [
      readFileSync(join(directory, "out.warc.wet"), "latin1").slice(0, 5),
      text(gunzipSync(readFileSync(join(directory, "out.cdxj.gz")))),
    ],
    ["WARC/", out],
  );
});

const request = text(record("a", "GET /a HTTP/1.1\r\nReferer: http://from/\r\n\r\n", { type: "request" })).replace(
  "x:a",
  "x:request",
);
const exchange = directoryWith({
  "in.warc": bytes(record("i", "", { type: "warcinfo" }), request, response("a", "Server: x\r\n", "1".repeat(1010))),
});

test("filter --type request gives the requests, and a size is in units of 1000 unless it says KiB", async () => {
  const typesAfter = async (flags) =>
    (await readAll((await warcStreams(exchange, `filter in.warc -o - ${flags}`)).bytes)).map(({ type }) => type).join();
  assert.is(await typesAfter("--type request"), "warcinfo,request");
  assert.is(await typesAfter("--type response --size ..1KiB"), "warcinfo,request,response");
  assert.is(await typesAfter("--size ..1kB"), "warcinfo");
});

test("ls --json has the digest, host and key, and takes the rules", async () => {
  const directory = directoryWith({
    "a.warc": bytes(record("A", "x", { fields: "WARC-Payload-Digest: sha1:X\r\n" }), record("b")),
  });
  const { lines } = await warcStreams(directory, "ls --json a.warc --exclude /b");
  const { digest, host, key } = JSON.parse(lines.join());
  assert.equal([digest, host, key], ["sha1:X", "example.com", "com,example)/a"]);
});

test("cdx takes the flags of cdxj-indexer", async () => {
  const cdx = async (flags) => (await warcStreams(exchange, `cdx in.warc ${flags}`)).lines;
  const start = "com,example)/a 20200102030405";
  assert.equal(
    (await cdx("-11")).map((line) => line.trim().split(" ").length),
    [12, 11],
  );
  assert.match((await cdx("-9")).join("\n"), /^ CDX N b a m s k r V g\n\S+ \d+ \S+ - 200 \w{32} - \d+ in.warc$/);
  assert.equal(await cdx("-rf status,referrer,http:server"), [
    `${start} {"status": "200", "referrer": "http://from/", "http:server": "x"}`,
  ]);
  assert.match((await cdx("-f warc-type"))[0], /"filename": "in.warc", "warc-type": "response"\}$/);
  assert.equal(await cdx("--records request -rf method"), [`${start} {"method": "GET"}`]);
  assert.is((await cdx("--records all")).length, 3);
  const { offset, length, recordDigest } = JSON.parse((await cdx("-d"))[0].slice(start.length));
  const stored = readFileSync(join(exchange, "in.warc")).subarray(Number(offset), Number(offset) + Number(length));
  assert.is(recordDigest, `sha256:${Buffer.from(await crypto.subtle.digest("SHA-256", stored)).toString("hex")}`);
  assert.match(
    (await cdx("-c blocks.gz")).join("\n"),
    /^!meta 0 \{"format": "cdxj-gzip-1.0", "filename": "blocks.gz"\}\n\S+ \d+ \{"offset": 0, "length": \d+\}$/,
  );
  assert.is(text(gunzipSync(readFileSync(join(exchange, "blocks.gz")))), `${await cdx("-s")}\n`);
});

test.run();
