import { accessSync, constants, existsSync, mkdirSync, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { checkSecretOptions } from "../../captures/secrets/redactor.ts";
import { MAGIC_OF } from "../../codec/members/magic.ts";
import type { Compression } from "../../codec/members/piece.ts";
import { checkCompressOptions } from "../../codec/members/write.ts";
import { checkDigest } from "../../codec/record/init.ts";
import type { WarcRecord } from "../../codec/record/record.ts";
import type { Damage } from "../../codec/warc/recover.ts";
import { WriteOrder } from "../../codec/write-order.ts";
import type { CaptureSink, CloseOptions, RecordWriter } from "../../codec/writer.ts";
import type { ArchiveCache, Recorder } from "../../fetch/call.ts";
import { createRecorder } from "../../fetch/call.ts";
import type { CaptureOptions } from "../../fetch/capture-options.ts";
import { capturingFetch } from "../../fetch/capturing-fetch.ts";
import type { GivenExchange } from "../../fetch/given-exchange.ts";
import { recordGiven } from "../../fetch/given-exchange.ts";
import type { FetchMissingOptions } from "../../fetch/replay/fetch-missing.ts";
import type { Transport } from "../../fetch/transport.ts";
import { Tasks } from "../../io/async/tasks.ts";
import { WarcError } from "../../io/errors.ts";
import { readRange } from "../../io/sources/source.ts";
import { startsWith } from "../../platform/bytes.ts";
import { archiveTransport } from "../client/archive-transport.ts";
import { type ClientOptions, Connector } from "../client/connect.ts";
import { compressionFor, OPEN } from "../files/archive-paths.ts";
import { takeLock } from "../files/lock.ts";
import { openFile, toPath } from "../files/open-file.ts";
import { isOurOpenFile } from "../files/ownership.ts";
import { followLinks } from "../files/system-calls.ts";
import { type ArchivePlace, BatchWriter } from "./batch-writer.ts";
import { openCache } from "./cache.ts";
import { Deduper } from "./deduper.ts";
import { OpenWarc } from "./open-warc.ts";
import { type Recovery, recoverDirectory, removeLeftovers, reopen } from "./recovery.ts";
import { type FileOptions, Rotation } from "./rotation.ts";

export type { ArchivePlace };

/**
 * What is stored of a response. `"encoded"`: its head as received and its body still compressed, without chunk framing.
 * `"wire"`: the socket's bytes. `"decoded"`: what `fetch` shows, with stale headers renamed.
 */
export type Fidelity = "encoded" | "wire" | "decoded";

/** Options for `createArchive`. */
export interface ArchiveOptions extends FileOptions, CaptureOptions, ClientOptions, FetchMissingOptions {
  /** Default: `"encoded"`. */
  fidelity?: Fidelity;
  /**
   * Sends through this in place of the archive's own client, as for HTTP/2, SOCKS or an impersonating client. What it
   * shows is stored, so bodies are decoded.
   */
  fetch?: typeof fetch;
  /** Stores a repeated payload, and a 304, as a revisit. It works across files and restarts. */
  dedupe?: boolean;
  /** Decides whether the records of a fetched capture are stored. The caller gets its response either way. */
  accept?: (records: WarcRecord[]) => boolean | Promise<boolean>;
  /** Is told of damage in a file that an earlier writer left. Default: a line through `console.warn`. */
  onDamage?: (damage: Damage, filename: string) => void;
}

/** An archive that is open for writing. */
export class ArchiveWriter implements RecordWriter {
  /** @internal */
  readonly sink: CaptureSink;
  /** @internal */
  readonly recorder: Recorder;
  /** @internal */
  readonly transport: Transport;
  /** @internal */
  readonly connector: Connector;
  /** A drop-in `fetch` that stores each exchange, redirects included, whether or not its response is read. */
  readonly fetch: typeof fetch;
  /** The files of earlier writers that were mended when the archive was opened. */
  readonly recovered: readonly Recovery[];
  readonly #captures = new Tasks();
  readonly #writer: BatchWriter;
  readonly #deduper?: Deduper;
  readonly #order = new WriteOrder();
  #closing?: Promise<void>;

  /** @internal */
  constructor(
    rotation: Rotation,
    connector: Connector,
    deduper: Deduper | undefined,
    recovered: Recovery[],
    options: ArchiveOptions,
    cache: ArchiveCache | undefined,
  ) {
    this.recovered = recovered;
    this.connector = connector;
    this.#deduper = deduper;
    this.#writer = new BatchWriter(rotation, options, (reason) => this.#captures.fail(reason));
    const append = async (records: WarcRecord[]) =>
      (await options.accept?.(records)) === false ? undefined : this.#append(records);
    this.sink = {
      captures: this.#captures,
      run: { id: rotation.run, calls: 0 },
      append,
      throwIfFailed: () => this.#captures.throwIfFailed(),
    };
    this.recorder = createRecorder(this.sink, options, cache);
    this.transport = archiveTransport(connector, options);
    this.fetch = capturingFetch(this.recorder, this.transport);
  }

  /** Whether a write has failed. Later fetches then reject, and so does `close`. */
  get hasFailed(): boolean {
    return this.#captures.hasFailed;
  }

  /** Once this resolves, the record survives a killed process. */
  async write(record: WarcRecord): Promise<ArchivePlace> {
    return (await this.writeAll([record]))[0];
  }

  /**
   * Stores an exchange that another client has made, linked and with its secrets replaced.
   *
   * ```ts
   * ky.create({ hooks: { afterResponse: [(request, _, response) => archive.record({ request, response })] } });
   * ```
   */
  record(exchange: GivenExchange): Promise<void> {
    return recordGiven(this.recorder, exchange);
  }

  /** Writes the records next to each other in one file: all of them, or none. */
  async writeAll(records: Iterable<WarcRecord>): Promise<ArchivePlace[]> {
    if (this.#closing) throw new WarcError("closed", "the archive is closed");
    return this.#append(records);
  }

  /** Waits for writes and captures in flight, then syncs and finishes the file. Rejects if any of them was lost. */
  close(options: CloseOptions = {}): Promise<void> {
    this.#captures.close(options.signal);
    this.#closing ??= this.#finish();
    return this.#closing;
  }

  /** Closes the archive, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #append(given: Iterable<WarcRecord>): Promise<ArchivePlace[]> {
    const write = (records: WarcRecord[]) => this.#writer.write(records);
    const queued = this.#order.inTurn(
      given,
      (records) => this.#deduper?.write(records, write) ?? { written: write(records) },
    );
    return (await queued).written;
  }

  async #finish(): Promise<void> {
    await this.#captures.settled();
    await this.#order.settled;
    this.connector.close();
    try {
      await this.#writer.close();
    } finally {
      this.#deduper?.close();
    }
    this.#captures.throwIfAnyLost();
  }
}

async function openNamedFile(path: string, compression: Compression): Promise<{ file: OpenWarc; recovery?: Recovery }> {
  if (existsSync(path + OPEN) && !(await isOurOpenFile(path)) && existsSync(path + OPEN))
    throw new WarcError(
      "locked",
      `${path + OPEN} is another program's; if that has ended, take "${OPEN}" off the name`,
    );
  const lock = takeLock(path, `writing to ${path}`);
  try {
    removeLeftovers(dirname(path));
    const found = [path + OPEN, path].find((one) => existsSync(one));
    if (!found) return { file: new OpenWarc(path, lock) };
    lock.coverHardLinks(found);
    const magic = MAGIC_OF[compression];
    if (!startsWith(magic, await readRange(await openFile(found), 0, magic.length))) {
      throw new WarcError(
        "not-archive",
        `${found} is not what its name says, or has a zstd dictionary, so nothing is appended to it`,
      );
    }
    return await reopen(path, lock);
  } catch (error) {
    lock.release();
    throw error;
  }
}

function warnOfDamage({ error }: Damage, filename: string): void {
  console.warn(`warc-streams: ${filename} is damaged, and was left so: ${error.message}`);
}

/**
 * Opens a directory for a crawl: files with standard names, a warcinfo record and an index each, rotated by size and
 * age. A path that ends in `.warc`, `.warc.gz` or `.warc.zst` is one file to append to instead. What a dead writer left
 * is mended first.
 *
 * ```ts
 * await using archive = await createArchive("archives", { dedupe: true });
 * const page = await (await archive.fetch("https://example.com/")).text();
 * ```
 */
export async function createArchive(location: string | URL, given: ArchiveOptions = {}): Promise<ArchiveWriter> {
  const named = toPath(location);
  // A writer locks and renames the real file, whatever name it was given.
  const path = followLinks(named);
  const isFile = /\.warc(\.gz|\.zst)?$/.test(named) && !statSync(path, { throwIfNoEntry: false })?.isDirectory();
  const directory = isFile ? dirname(path) : path;
  const options = isFile ? { ...given, compression: compressionFor(named) } : given;
  const { fidelity = "encoded", onDamage = warnOfDamage } = options;
  if (!["encoded", "wire", "decoded"].includes(fidelity))
    throw new WarcError("invalid-argument", 'fidelity is "encoded", "wire" or "decoded"');
  if (
    isFile &&
    (given.maxSize !== undefined ||
      given.maxAge !== undefined ||
      (given.compression ?? options.compression) !== options.compression)
  ) {
    throw new WarcError(
      "invalid-argument",
      "one named file is not rotated, and its name says how it is compressed; name a directory",
    );
  }
  if (options.replay !== undefined && options.replay !== "missing")
    throw new WarcError("invalid-argument", 'replay is "missing"; to fetch nothing at all, use replayFetch');
  if (options.maxStale !== undefined && !options.replay)
    throw new WarcError("invalid-argument", 'maxStale needs replay: "missing"');
  if (options.fetch && (options.proxy || options.tls || fidelity === "wire"))
    throw new WarcError(
      "invalid-argument",
      'a given fetch makes its own connections, so it cannot go with proxy, tls or fidelity "wire"',
    );
  checkCompressOptions(options);
  checkDigest(options.digest ?? "sha1");
  checkSecretOptions(options);
  let deduper: Deduper | undefined;
  const connector = new Connector(options);
  const rotation = new Rotation(directory, options, (file) => deduper?.noteFinished(basename(file.path), file.size));
  mkdirSync(directory, { recursive: true });
  accessSync(directory, constants.W_OK);

  const single = isFile ? await openNamedFile(path, compressionFor(named)) : undefined;
  if (single) rotation.fix(single.file);
  try {
    const recovered = isFile
      ? [single?.recovery ?? []].flat().filter(({ cut, damage }) => cut || damage.length)
      : await recoverDirectory(directory);
    for (const { filename, damage } of recovered) for (const one of damage) onDamage(one, filename);
    if (options.dedupe) deduper = new Deduper(directory, isFile ? basename(path) : undefined);
    await deduper?.catchUp();
    const cache = options.replay && (await openCache(directory, isFile ? path : directory, options));
    return new ArchiveWriter(rotation, connector, deduper, recovered, options, cache);
  } catch (error) {
    deduper?.close();
    deduper = undefined;
    await rotation.finish();
    throw error;
  }
}
