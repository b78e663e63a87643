import { Worker } from "node:worker_threads";
import { MiB } from "../../platform/bytes.ts";
import { spareCores } from "../../platform/threads/cores.ts";
import { workerBeside } from "../threads/jobs.ts";
import type { FoundLinks, Linking } from "./found-links.ts";
import { findLinks } from "./found-links.ts";
import { GivenLinks } from "./given-links.ts";

/** Less markup than this is read sooner than a thread starts. */
const WORTH_A_THREAD = 4 * MiB;

/** A large crawl reads markup on another thread. That idles most of the time, so a deflating helper shares its core. */
export class LinkFinder {
  #bytes = 0;
  #worker?: Worker;
  #hasStarted = false;
  #sent = 0;
  readonly #given = new GivenLinks();
  /** Each is given the links, or nothing if the thread has failed. */
  readonly #waiting = new Map<number, (links?: FoundLinks) => void>();

  async find(linking: Linking): Promise<FoundLinks> {
    this.#bytes += linking.content.length;
    if (this.#bytes > WORTH_A_THREAD && !this.#hasStarted && spareCores()) this.#start();
    const worker = this.#worker;
    if (!worker) return findLinks(linking, this.#given);
    // A copy, since the whole buffer behind a view would be sent.
    const content = linking.content.slice();
    const links = await new Promise<FoundLinks | undefined>((resolve) => {
      this.#waiting.set(this.#sent, resolve);
      worker.postMessage([this.#sent++, { ...linking, content }], [content.buffer]);
    });
    return links ?? findLinks(linking, this.#given);
  }

  close(): void {
    this.#worker?.terminate();
    this.#worker = undefined;
    for (const resolve of this.#waiting.values()) resolve();
    this.#waiting.clear();
  }

  #start(): void {
    this.#hasStarted = true;
    this.#worker = new Worker(workerBeside(import.meta.url, "link-worker"))
      .on("error", () => this.close())
      .on("message", ([number, links]) => {
        this.#waiting.get(number)?.(links);
        this.#waiting.delete(number);
      });
  }
}
