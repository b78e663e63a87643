// HAR 1.2, as browsers' developer tools and Playwright save it.

import { uncompressed } from "../archive/cdx/read.ts";
import { isWacz } from "../archive/wacz/read.ts";
import { readZip } from "../archive/wacz/zip.ts";
import { ignore } from "../io/async/iterate.ts";
import { collectChunks } from "../io/bodies/body.ts";
import { decodeText } from "../io/bodies/text.ts";
import { messageOf, WarcError } from "../io/errors.ts";
import type { Source } from "../io/sources/source.ts";
import { openSource, readRange } from "../io/sources/source.ts";
import { fromByteString, MiB } from "../platform/bytes.ts";

export interface Pair {
  name: string;
  value?: string;
}

/** A body. Playwright may keep it in a file of its own, beside the HAR or in the same ZIP. */
export interface HarBody {
  mimeType?: string;
  text?: string;
  encoding?: string;
  _file?: string;
}

export interface HarEntry {
  startedDateTime: string;
  serverIPAddress?: string;
  request: {
    method: string;
    url: string;
    headers?: Pair[];
    bodySize?: number;
    postData?: HarBody & { params?: Pair[] };
  };
  response: {
    status: number;
    statusText?: string;
    httpVersion?: string;
    redirectURL?: string;
    headers?: Pair[];
    content?: HarBody & { size?: number };
  };
}

export interface HarFile {
  entries: HarEntry[];
  /** Undefined if the body was not saved. */
  contentOf(body: HarBody | undefined): Promise<string | Uint8Array | undefined>;
}

/** It is parsed as one string, and the engines allow little more. */
const LARGEST_HAR = 500 * MiB;
/** Playwright names a body's file by its SHA-1. Any other name could be that of a private file beside the HAR. */
const ATTACHMENT_NAME = /^[\da-f]{40}(\.\w+)?$/;

const notHar = (reason: string) => new WarcError("not-archive", `this is not a HAR file: ${reason}`);

async function entriesOf(source: Source): Promise<HarEntry[]> {
  const tooLarge = () =>
    new WarcError(
      "limit",
      `a HAR file may have ${LARGEST_HAR / MiB} MiB at most; save fewer requests at a time, or record through \`warc-streams proxy\``,
    );
  const { chunks, access } = openSource(source);
  if (Number(await access?.size()) > LARGEST_HAR) throw tooLarge();
  const text = await decodeText(await collectChunks(uncompressed(chunks), LARGEST_HAR, tooLarge), {
    contentType: "application/json",
  });
  let entries: unknown;
  try {
    entries = JSON.parse(text)?.log?.entries;
  } catch (error) {
    // The engine's own message quotes the file, secrets and all.
    const place = /position (\d+)/.exec(messageOf(error))?.[1];
    throw notHar(
      /^\s*\{/.test(text)
        ? `its JSON is cut short or damaged${place ? `, at character ${place}` : ""}`
        : "it is not JSON",
    );
  }
  if (!Array.isArray(entries)) throw notHar("it has no log.entries");
  return entries;
}

/** The HAR itself, and a way to open the files that go with it. */
async function partsOf(source: Source) {
  const { access, chunks } = openSource(source);
  if (!access) return { har: chunks };
  if (!(await isWacz(access))) {
    const folder = await access.folder?.();
    return { har: access, open: (name: string) => folder?.open(name).catch(ignore) };
  }
  const files = new Map((await readZip(access)).map((entry) => [entry.path, entry]));
  const har = [...files.values()].find(({ path }) => path.endsWith(".har"));
  if (!har) throw notHar("it is a ZIP file with no .har in it");
  return { har: await har.open(), open: (name: string) => files.get(name)?.open() };
}

export async function openHar(source: Source): Promise<HarFile> {
  const { har, open } = await partsOf(source);
  return {
    entries: await entriesOf(har),
    async contentOf({ text, encoding, _file = "", mimeType = "" } = {}) {
      const attached = ATTACHMENT_NAME.test(_file) && (await open?.(_file));
      if (!attached) return text && encoding === "base64" ? fromByteString(atob(text)) : text;
      const bytes = await readRange(attached, 0, await attached.size());
      // The browser has turned text into UTF-8, whatever charset its header names.
      const decoded =
        /^text\/|[/+]xml|javascript/.test(mimeType) && new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
      return decoded && !decoded.includes("\ufffd") ? decoded : bytes;
    },
  };
}
