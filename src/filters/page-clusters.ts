import { type Fingerprint, fieldsAgree, fillsGap } from "./fingerprint.ts";
import { RecentMap } from "./hashes.ts";

/** Near-identical pages of one host. */
export interface Cluster {
  fields: Uint32Array;
  firstUrl: string;
  kept: number;
}

export const REMEMBERED_PAGES = 50_000;
/** Of clusters with one wording, and of a host's notices, the latest few are compared. */
const COMPARED = 16;
const NOTICES = { hosts: 128, characters: 16_000 };

/** Sorts pages into clusters. */
export class PageClusters {
  readonly #byWording = new RecentMap<Cluster[]>(REMEMBERED_PAGES);
  /** For each host, the short pages that have come more than once. Only their words are kept. */
  readonly #notices = new RecentMap<{ cluster: Cluster; wording: string[] }[]>(NOTICES.hosts);

  of({ wording, fields }: Fingerprint, { protocol, host, pathname, search }: URL): Cluster {
    const key = `${host} ${wording.join(" ")}`;
    const clusters = this.#byWording.get(key) ?? [];
    const notices = this.#notices.get(host) ?? [];
    const repeated = clusters.find((other) => fieldsAgree(fields, other.fields));
    if (repeated && key.length <= NOTICES.characters && !notices.some(({ cluster }) => cluster === repeated)) {
      // The words are cut from the page, and only a copy lets go of it.
      const notice = { cluster: repeated, wording: structuredClone(wording) };
      this.#notices.set(host, [notice, ...notices].slice(0, COMPARED));
    }
    const cluster = repeated ??
      notices.find((notice) => fillsGap(wording, notice.wording) && fieldsAgree(fields, notice.cluster.fields))
        ?.cluster ?? {
        fields,
        firstUrl: `${protocol}//${host}${pathname}${search}`,
        kept: 0,
      };
    this.#byWording.set(key, [cluster, ...clusters.filter((other) => other !== cluster)].slice(0, COMPARED));
    return cluster;
  }
}
