import type { Archive } from "../../archive/archive.ts";
import type { Candidate } from "../../archive/candidate.ts";
import { dependsOnRequest, toCandidate } from "../../archive/candidate.ts";
import type { Located } from "../../archive/catalog.ts";
import type { FileRunFinder } from "../../archive/file-runs.ts";
import type { Match, Tier } from "../../archive/match.ts";
import type { NamePatterns } from "../../captures/form-fields.ts";
import { Run } from "./run.ts";

/** The runs that have captures in a tier, the latest first. Each is read only when it is asked for. */
export class RunList {
  /** The capture that was read last. Most often it is the only one, and need not be read again to be served. */
  lastRead?: Match;
  readonly #archive: Archive;
  readonly #fileRuns: FileRunFinder;
  readonly #tier: Tier;
  readonly #options: { ignoreHeaders?: NamePatterns; needsRequests: boolean };
  readonly #runs: Run[] = [];
  /** The entries that are in no run yet, the latest last. */
  #rest: Located[];
  readonly #read = new Map<Located, Candidate | undefined>();

  constructor(
    archive: Archive,
    fileRuns: FileRunFinder,
    tier: Tier,
    entries: Located[],
    options: { ignoreHeaders?: NamePatterns; needsRequests: boolean },
  ) {
    this.#archive = archive;
    this.#fileRuns = fileRuns;
    this.#tier = tier;
    this.#options = options;
    this.#rest = entries.sort((a, b) => secondOfEntry(a) - secondOfEntry(b) || archive.catalog.inFileOrder(a, b));
  }

  async at(index: number): Promise<Run | undefined> {
    while (index >= this.#runs.length && this.#rest.length) {
      const parts = [await this.#readNextRun()];
      // A run that only added to the one before it makes one with that.
      while (this.#rest.length && parts[0][0]?.stamp?.reason === "also") parts.unshift(await this.#readNextRun());
      if (parts.flat().length) this.#runs.push(new Run(parts.flat(), this.#options.ignoreHeaders));
    }
    return this.#runs[index];
  }

  async #readNextRun(): Promise<Candidate[]> {
    const lastSecond = secondOfEntry(this.#rest[this.#rest.length - 1]);
    const newest = this.#since(lastSecond);
    const latest = (await this.#candidatesOf(newest)).reduce<Candidate | undefined>(
      (a, b) => (a && a.time > b.time ? a : b),
      undefined,
    );
    const members = latest ? await this.#sameRunAs(latest) : [];
    const done = new Set(members.map(({ located }) => located));
    this.#rest = this.#rest.filter(
      (located) => !done.has(located) && (!this.#read.has(located) || this.#read.get(located)),
    );
    // Dates, and then places, are all that other programs' captures have.
    return members.sort((a, b) =>
      a.stamp && b.stamp ? a.stamp.call - b.stamp.call || a.stamp.hop - b.stamp.hop : a.time - b.time,
    );
  }

  #since(second: number): Located[] {
    return this.#rest.slice(this.#rest.findLastIndex((located) => secondOfEntry(located) < second) + 1);
  }

  async #sameRunAs(latest: Candidate): Promise<Candidate[]> {
    const { stamp, located } = latest;
    if (this.#rest.length === 1) return [latest];
    if (stamp) {
      const since = this.#since(Math.min(Number(stamp.run.slice(0, 14)), secondOfEntry(located)));
      return (await this.#candidatesOf(since)).filter((other) => other.stamp?.run === stamp.run);
    }
    const { run, spansFiles } = await this.#fileRuns.of(located);
    const entries: Located[] = [];
    for (const other of this.#rest)
      if ((spansFiles || other.file === located.file) && (await this.#fileRuns.of(other)).run === run)
        entries.push(other);
    return (await this.#candidatesOf(entries)).filter((other) => !other.stamp);
  }

  async #candidatesOf(entries: Located[]): Promise<Candidate[]> {
    const candidates: Candidate[] = [];
    for (const located of entries) {
      if (!this.#read.has(located)) this.#read.set(located, await this.#candidateOf(located));
      const candidate = this.#read.get(located);
      if (candidate) candidates.push(candidate);
    }
    return candidates;
  }

  async #candidateOf(located: Located): Promise<Candidate | undefined> {
    const found = await this.#tier.load(located);
    if (!found) return undefined;
    this.lastRead = found;
    const status = found.record.http?.status;
    const needsRequest = this.#options.needsRequests || dependsOnRequest(status);
    return toCandidate(found, needsRequest ? await this.#archive.requests.of(found.record, located.file) : undefined);
  }
}

/** An entry's time as a number of 14 digits. */
function secondOfEntry({ entry }: Located): number {
  return Number(entry.timestamp.slice(0, 14).padEnd(14, "0"));
}
