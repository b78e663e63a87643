import { type Fingerprint, fieldsAgree, fillsGap } from "./fingerprint.ts";
import { RecentMap } from "./hashes.ts";

/** Near-identical pages of one host. */
export interface Kind {
  fields: Uint32Array;
  firstUrl: string;
  kept: number;
}

export const REMEMBERED_PAGES = 50_000;
/** Of kinds with one wording, and of a host's notices, the latest few are compared. */
const COMPARED = 16;
const NOTICES = { hosts: 128, characters: 16_000 };

/** Sorts pages into kinds. */
export class Kinds {
  readonly #byWording = new RecentMap<Kind[]>(REMEMBERED_PAGES);
  /** For each host, the short pages that have come more than once. Only their words are kept. */
  readonly #notices = new RecentMap<{ kind: Kind; wording: string[] }[]>(NOTICES.hosts);

  of({ wording, fields }: Fingerprint, { protocol, host, pathname, search }: URL): Kind {
    const key = `${host} ${wording.join(" ")}`;
    const kinds = this.#byWording.get(key) ?? [];
    const notices = this.#notices.get(host) ?? [];
    const repeated = kinds.find((other) => fieldsAgree(fields, other.fields));
    if (repeated && key.length <= NOTICES.characters && !notices.some(({ kind }) => kind === repeated)) {
      // The words are cut from the page, and only a copy lets go of it.
      const notice = { kind: repeated, wording: structuredClone(wording) };
      this.#notices.set(host, [notice, ...notices].slice(0, COMPARED));
    }
    const kind = repeated ??
      notices.find((notice) => fillsGap(wording, notice.wording) && fieldsAgree(fields, notice.kind.fields))?.kind ?? {
        fields,
        firstUrl: `${protocol}//${host}${pathname}${search}`,
        kept: 0,
      };
    this.#byWording.set(key, [kind, ...kinds.filter((other) => other !== kind)].slice(0, COMPARED));
    return kind;
  }
}
