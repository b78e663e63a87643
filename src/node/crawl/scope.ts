import { HashCounts, hash64 } from "../../filters/hashes.ts";

/** Where a crawl may follow links: on a seed's host, over either scheme, and under its directory. */
export class Scope {
  /** How many seeds it has. */
  size = 0;
  readonly #directories = new HashCounts();
  readonly #hosts = new HashCounts();

  add(seed: string): void {
    const { host, pathname } = new URL(seed);
    this.size++;
    this.#hosts.increase(hash64(host));
    this.#directories.increase(hash64(host + pathname.slice(0, pathname.lastIndexOf("/") + 1)));
  }

  hasHost(host: string): boolean {
    return this.#hosts.get(hash64(host)) > 0;
  }

  has({ host, pathname }: URL): boolean {
    if (!this.hasHost(host)) return false;
    for (let at = 0; at >= 0; at = pathname.indexOf("/", at + 1))
      if (this.#directories.get(hash64(host + pathname.slice(0, at + 1)))) return true;
    return false;
  }
}
