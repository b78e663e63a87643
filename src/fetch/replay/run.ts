import type { Candidate } from "../../archive/candidate.ts";
import { canAnswer, confirms } from "../../archive/candidate.ts";
import type { NamePatterns } from "../../captures/form-fields.ts";
import type { RunStamp } from "../../captures/run-stamp.ts";
import { REDACTED } from "../../captures/secrets/names.ts";
import { addTo } from "../../platform/maps.ts";
import { conflictOf, countedHeaders, selectsContent } from "./header-agreement.ts";

/** The captures that agree best with a request, in recorded order. */
export interface Pool {
  candidates: Candidate[];
  /** How many at the start are known to have been served. */
  served: number;
}

const ABSENT = "\0";

/** The captures of one request in one run. */
export class Run {
  /** In recorded order. */
  readonly #candidates: Candidate[];
  readonly #headers = new Map<Candidate, Map<string, string>>();
  /** For each header that differs among them, the captures by its value. */
  readonly #byValue = new Map<string, Map<string, Candidate[]>>();
  /** Those that a redirect led to, by run and call. */
  readonly #redirected = new Map<string, Candidate[]>();
  readonly #vary: Set<string>;
  readonly #ignoreHeaders: NamePatterns | undefined;
  readonly #pools = new Map<string, Pool>();

  constructor(candidates: Candidate[], ignoreHeaders?: NamePatterns) {
    this.#candidates = candidates;
    this.#ignoreHeaders = ignoreHeaders;
    this.#vary = new Set(candidates.flatMap(({ vary }) => vary));
    for (const candidate of candidates) {
      const { sent = [], stamp } = candidate;
      this.#headers.set(candidate, this.counted(sent));
      if (stamp?.hop) addTo(this.#redirected, `${stamp.run} ${stamp.call}`, candidate);
    }
    for (const name of new Set([...this.#headers.values()].flatMap((headers) => [...headers.keys()]))) {
      const byValue = new Map<string, Candidate[]>();
      for (const candidate of candidates) addTo(byValue, this.#valueOf(candidate, name), candidate);
      // A scraper that rotates its user agent does not mean to choose by it.
      const isRotated = name === "user-agent" && byValue.size > 2 && !this.#vary.has(name);
      if (byValue.size > 1 && !isRotated) this.#byValue.set(name, byValue);
    }
  }

  counted(headers: Iterable<[string, string]>): Map<string, string> {
    return countedHeaders(headers, this.#ignoreHeaders, this.#vary);
  }

  /** The captures to serve for a request. `asked` are those of its `headers` that count. */
  poolFor(headers: Headers, asked: Map<string, string>): Pool {
    const agreements = this.#agreements(asked);
    const id = JSON.stringify([
      agreements.map(({ name, value }) => [name, value]),
      CONDITIONS.map((name) => headers.get(name)),
    ]);
    const pool = this.#pools.get(id) ?? { candidates: this.#choose(agreements, headers), served: 0 };
    this.#pools.set(id, pool);
    return pool;
  }

  /** The capture that came next in the call of this stamp. */
  after({ run, call, hop }: RunStamp): Candidate | undefined {
    return this.#redirected.get(`${run} ${call}`)?.find(({ stamp }) => Number(stamp?.hop) > hop);
  }

  /** Whether a later call of that run asked for it outright. In an imported HAR, each hop is a call. */
  hasCallAfter({ run, call }: RunStamp): boolean {
    return this.#candidates.some(({ stamp }) => stamp?.run === run && stamp.call > call && !stamp.hop);
  }

  conflict(candidate: Candidate, asked: Map<string, string>, comparesSecrets: boolean): string | undefined {
    return conflictOf(candidate, this.#headers.get(candidate) as Map<string, string>, asked, comparesSecrets);
  }

  /** The values that these captures were asked with, if `Vary` says that this header chose their content. */
  variants(name: string): string[] {
    if (!this.#vary.has(name) || !selectsContent(name)) return [];
    return [...(this.#byValue.get(name)?.keys() ?? [this.#valueOf(this.#candidates[0], name)])];
  }

  #valueOf(candidate: Candidate, name: string): string {
    return this.#headers.get(candidate)?.get(name) ?? ABSENT;
  }

  /** The differing headers in which some capture agrees with the request: those of `Vary` first, then the most telling. */
  #agreements(asked: Map<string, string>): Agreement[] {
    const agreements = [...this.#byValue].flatMap(([name, byValue]) => {
      const given = asked.get(name) ?? ABSENT;
      // A secret's value may have been rotated, or not stored.
      const value = !byValue.has(given) && given !== ABSENT ? REDACTED : given;
      const candidates = byValue.get(value);
      return candidates ? [{ name, value, candidates }] : [];
    });
    const rank = ({ name, value }: Agreement) => Number(!this.#vary.has(name)) * 2 + Number(value === ABSENT);
    return agreements.sort((a, b) => rank(a) - rank(b) || a.candidates.length - b.candidates.length);
  }

  #choose(agreements: Agreement[], headers: Headers): Candidate[] {
    const usable = (candidates: Candidate[]) => candidates.filter((candidate) => canAnswer(candidate, headers));
    let best = usable(agreements[0]?.candidates ?? []);
    if (!best.length) best = usable(this.#candidates);
    const prefer = (test: (candidate: Candidate) => boolean) => {
      const preferred = best.filter(test);
      if (preferred.length) best = preferred;
    };
    for (const { name, value } of agreements) prefer((candidate) => this.#valueOf(candidate, name) === value);
    // With no request stored, only its status shows that a capture answered a conditional one.
    prefer((candidate) => !candidate.sent && confirms(candidate, headers));
    prefer(({ isFailure }) => !isFailure);
    return best;
  }
}

interface Agreement {
  name: string;
  value: string;
  candidates: Candidate[];
}

const CONDITIONS = ["range", "if-none-match", "if-modified-since"];
