import { parseUrl } from "../../captures/urls/normalize.ts";
import { hash64, RecentMap } from "../../filters/hashes.ts";

const LINKS_KEPT = 50_000;
/** These lead to the same place from every page of a directory, as `?page=2` and `http:` do not. */
const SAME_FROM_DIRECTORY = /^(?:https?:\/\/|[\w./][^:]*$)/;

/** The links that pages have given lately. To know one again is much quicker than to resolve it. */
export class GivenLinks {
  readonly #recent = new RecentMap<true>(LINKS_KEPT);

  /** Makes a test of whether an address, as a page at `base` spells it, has been given for that purpose before. */
  repeatTest(base: string, purpose: string): (address: string) => boolean {
    const context = hash64(`${purpose} ${parseUrl(".", base)}`).join();
    return (address) => {
      if (!SAME_FROM_DIRECTORY.test(address)) return false;
      const key = `${context} ${address}`;
      if (this.#recent.get(key)) return true;
      this.#recent.set(key, true);
      return false;
    };
  }
}
