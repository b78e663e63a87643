import type { Archive } from "./archive.ts";
import type { Candidate } from "./candidate.ts";
import { canAnswer, dependsOnRequest, toCandidate } from "./candidate.ts";
import { placeOfEntry, timeOfEntry } from "./catalog.ts";
import type { Match, Tier } from "./match.ts";

/** Index times are whole seconds, so entries this close to the best may still beat it. */
const SECOND = 1000;
const END_OF_TIME = 2 ** 50;

/** A capture that was chosen. */
export interface Choice extends Match {
  candidate: Candidate;
}

/** The capture in a tier that is nearest to `at`, or the latest. It passes over those whose place is in `used`. */
export async function nearestInTime(
  archive: Archive,
  tier: Tier,
  headers: Headers,
  at = END_OF_TIME,
  used?: ReadonlySet<string>,
): Promise<Choice | undefined> {
  const { catalog, requests } = archive;
  const distance = (time: number) => Math.abs(time - at);
  const entries = (await tier.entries()).filter((located) => !used?.has(placeOfEntry(located)));
  const ranked = entries.map((located) => ({ located, rough: distance(timeOfEntry(located)) }));
  // Among captures of one instant, the one written last comes first.
  ranked.sort((a, b) => a.rough - b.rough || catalog.inFileOrder(b.located, a.located));
  // A part comes before the whole only if it was asked for.
  const parts = headers.has("range") ? ranked.filter(({ located }) => located.entry.status === 206) : [];
  for (const group of [parts, ranked]) {
    let best: Choice | undefined;
    for (const { located, rough } of group) {
      if (best && rough - SECOND >= distance(best.candidate.time)) break;
      const found = await tier.load(located);
      if (!found) continue;
      const status = found.record.http?.status;
      const candidate = toCandidate(
        found,
        dependsOnRequest(status) ? await requests.of(found.record, located.file) : undefined,
      );
      if (canAnswer(candidate, headers) && (!best || distance(candidate.time) < distance(best.candidate.time)))
        best = { ...found, candidate };
    }
    if (best) return best;
  }
  return undefined;
}
