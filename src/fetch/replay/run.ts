import type { Candidate } from "../../archive/candidate.ts";
import { canAnswer, confirms } from "../../archive/candidate.ts";
import type { NamePatterns } from "../../captures/form-fields.ts";
import { REDACTED } from "../../captures/secrets.ts";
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
  readonly #candidates: Candidate[];
  readonly #headers = new Map<Candidate, Map<string, string>>();
  /** For each header that differs among them, the captures by its value. */
  readonly #byValue = new Map<string, Map<string, Candidate[]>>();
  readonly #vary: Set<string>;
  readonly #pools = new Map<string, Pool>();

  /** `candidates` are in recorded order. */
  constructor(candidates: Candidate[], ignoreHeaders?: NamePatterns) {
    this.#candidates = candidates;
    this.#vary = new Set(candidates.flatMap(({ vary }) => vary));
    for (const candidate of candidates)
      this.#headers.set(candidate, countedHeaders(candidate.sent ?? [], ignoreHeaders));
    for (const name of new Set([...this.#headers.values()].flatMap((headers) => [...headers.keys()]))) {
      const byValue = new Map<string, Candidate[]>();
      for (const candidate of candidates) addTo(byValue, this.#valueOf(candidate, name), candidate);
      if (byValue.size > 1) this.#byValue.set(name, byValue);
    }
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

  conflict(candidate: Candidate, asked: Map<string, string>): string | undefined {
    return conflictOf(candidate, this.#headers.get(candidate) as Map<string, string>, asked);
  }

  /** A header that chose among these captures by `Vary`, and whose value in the request none of them has. */
  unknownVariant(asked: Map<string, string>): string | undefined {
    return [...asked].find(
      ([name, value]) => this.#vary.has(name) && selectsContent(name) && this.#byValue.get(name)?.has(value) === false,
    )?.[0];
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
