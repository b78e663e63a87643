import type { CaptureFacts, Marks } from "../captures/originals.ts";
import { findReferred, secondOf } from "../captures/originals.ts";
import { inBatches } from "../io/async/batches.ts";
import type { Entry, Ledger } from "./ledger.ts";

/** A response, resource or revisit in the ledger. */
type Noted = CaptureFacts & Pick<Entry, "capture" | "isKept">;

/** Revisits looked up in one reading of the ledger. */
const BATCH = 100_000;

async function* responsesIn(ledger: Ledger): AsyncGenerator<Noted> {
  for await (const { facts, capture, isKept } of ledger) if (facts) yield { ...facts, capture, isKept };
}

/** The keys under which a record with these marks is listed, the narrowest first. */
function keysOf({ id, url, time, digest }: Marks): string[] {
  const keys = [id, time !== undefined && `${url} ${secondOf(time)}`, url && `${url} `, digest];
  return keys.filter((key) => typeof key === "string");
}

/** The records that these revisits refer to. Only those that could be one are held in memory. */
async function referredBy(revisits: Noted[], ledger: Ledger): Promise<Noted[]> {
  const candidates = new Map<string, Noted[]>();
  for (const { refersTo = {} } of revisits) for (const key of keysOf(refersTo)) candidates.set(key, []);
  for await (const noted of responsesIn(ledger)) for (const key of keysOf(noted)) candidates.get(key)?.push(noted);
  const referred: Noted[] = [];
  for (const revisit of revisits) {
    const found = await findReferred(revisit, (wanted: Marks) => candidates.get(keysOf(wanted)[0]) ?? []);
    if (found) referred.push(found);
  }
  return referred;
}

/** The numbers of the dropped captures that kept revisits depend on, directly or through other revisits. */
async function neededOriginals(ledger: Ledger): Promise<Set<number>> {
  const needed = new Set<number>();
  if (!ledger.hasDrops || !ledger.hasRevisits) return needed;
  async function* keptRevisits() {
    for await (const noted of responsesIn(ledger)) if (noted.isKept && noted.refersTo) yield noted;
  }
  for await (let revisits of inBatches(keptRevisits(), BATCH)) {
    while (revisits.length) {
      const referred = await referredBy(revisits, ledger);
      revisits = [];
      for (const original of referred) {
        if (original.isKept || needed.has(original.capture)) continue;
        needed.add(original.capture);
        if (original.refersTo) revisits.push(original);
      }
    }
  }
  return needed;
}

/** Whether a capture is kept in the end, by its number, for those whose first result may not stand. */
export async function finalResults(ledger: Ledger): Promise<Map<number, boolean>> {
  const results = new Map(Array.from(await neededOriginals(ledger), (capture) => [capture, true]));
  if (!ledger.hasEarlyParts) return results;
  for await (const { capture, isKept, earlyParts = [] } of ledger)
    for (const part of earlyParts) results.set(part, isKept || results.has(capture) || results.get(part) === true);
  return results;
}
