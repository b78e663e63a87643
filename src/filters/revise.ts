import { inBatches } from "../streams/lines.ts";
import type { Entry, Ledger } from "./ledger.ts";

type Stored = Entry & Required<Pick<Entry, "facts">>;
type Revisit = Stored & Required<Pick<Entry, "reference">>;

/** Revisits looked up in one reading of the ledger. */
const BATCH = 100_000;

/** One way in which a revisit names its original. */
interface Clue {
  /** Gives equal keys for a reference and for the captures that fit it, and nothing if a part is missing. */
  key(named: { id?: string; url: string; timestamp?: string; digest?: string }): string | undefined;
  /** Whether a reference is looked up in this way. Default: yes. */
  suits?(reference: Revisit["reference"]): boolean;
  /** Whether only a capture with a payload of its own can fit. */
  needsPayload?: boolean;
  /** Chooses among those that fit. Without it, any one will do. */
  choose?(fitting: Stored[], revisit: Revisit): Stored[];
}

function lastBefore(fitting: Stored[], { facts }: Revisit): Stored[] {
  const earlier = fitting.filter((one) => one.facts.status === 200 && one.facts.timestamp <= facts.timestamp);
  const latest = earlier.reduce((most, one) => Math.max(most, Number(one.facts.timestamp)), 0);
  return earlier.filter((one) => Number(one.facts.timestamp) === latest);
}

/** From the most exact on. The first that fits anything decides, so the original is the one that replay would find. */
const CLUES: Clue[] = [
  { key: ({ id }) => id },
  { key: ({ url, timestamp, digest }) => timestamp && digest && `${url} ${timestamp} ${digest}`, needsPayload: true },
  {
    key: ({ url, timestamp }) => timestamp && `${url} ${timestamp}`,
    choose: (fitting, { reference: { digest } }) =>
      fitting.filter(({ facts }) => !digest || facts.digest?.split(":")[0] !== digest.split(":")[0]),
  },
  { key: ({ url, digest }) => digest && `${url} ${digest}`, needsPayload: true },
  { key: ({ digest }) => digest, needsPayload: true },
  { key: ({ url }) => url, suits: ({ id, digest, timestamp }) => !id && !digest && !timestamp, choose: lastBefore },
];

/** The captures that these revisits refer to. */
async function originalsOf(revisits: Revisit[], ledger: Ledger): Promise<Stored[]> {
  const wanted = ({ key, suits }: Clue, { reference }: Revisit) =>
    suits?.(reference) === false ? undefined : key(reference);
  const found = CLUES.map((clue) => new Map(revisits.map((revisit) => [wanted(clue, revisit), [] as Stored[]])));
  for await (const entry of ledger) {
    if (!entry.facts) continue;
    const named = { id: entry.id, ...entry.facts };
    for (const [index, { key, needsPayload, choose }] of CLUES.entries()) {
      const name = key(named);
      const fitting = name && found[index].get(name);
      if (!fitting || (needsPayload && entry.reference)) continue;
      if (choose) fitting.push(entry as Stored);
      else if (!fitting.length || entry.isKept) fitting[0] = entry as Stored;
    }
  }
  return revisits.flatMap((revisit) => {
    for (const [index, clue] of CLUES.entries()) {
      const others = (found[index].get(wanted(clue, revisit)) ?? []).filter((one) => one.capture !== revisit.capture);
      const chosen = clue.choose?.(others, revisit) ?? others;
      if (chosen.length) return chosen;
    }
    return [];
  });
}

/** The numbers of the dropped captures that kept revisits depend on, directly or through other revisits. */
async function neededOriginals(ledger: Ledger): Promise<Set<number>> {
  const needed = new Set<number>();
  if (!ledger.hasDrops || !ledger.hasRevisits) return needed;
  async function* keptRevisits() {
    for await (const entry of ledger) if (entry.isKept && entry.reference) yield entry as Revisit;
  }
  for await (let revisits of inBatches(keptRevisits(), BATCH)) {
    while (revisits.length) {
      const originals = await originalsOf(revisits, ledger);
      revisits = [];
      for (const original of originals) {
        if (original.isKept || needed.has(original.capture)) continue;
        needed.add(original.capture);
        if (original.reference) revisits.push(original as Revisit);
      }
    }
  }
  return needed;
}

/** Whether a capture is kept after all, by its number, for those whose first verdict may not stand. */
export async function revisedFates(ledger: Ledger): Promise<Map<number, boolean>> {
  const fates = new Map(Array.from(await neededOriginals(ledger), (capture) => [capture, true]));
  if (!ledger.hasStrays) return fates;
  for await (const { capture, isKept, strays = [] } of ledger)
    for (const stray of strays) fates.set(stray, isKept || fates.has(capture) || fates.get(stray) === true);
  return fates;
}
