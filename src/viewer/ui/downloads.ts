import type { Collection } from "../collection.ts";
import { JobRunner } from "../job-runner.ts";
import { Pace } from "../pace.ts";
import { isRevisit, originalsOf } from "../rows/links.ts";
import type { Selection } from "../rows/selection.ts";
import type { RowStore } from "../rows/store.ts";
import { messageOf } from "../worker/job.ts";
import type { Picks } from "../worker/save.ts";
import type { ArchiveAddress } from "../worker/sources.ts";
import { element } from "./dom.ts";
import { counted, formatCount, formatSize } from "./format.ts";
import type { OpenRecord } from "./summary.ts";
import { toast } from "./toast.ts";

/** Time for the browser to take up a download, after which its address can go. */
const HANDOVER = 60_000;
const [WANTED, LEFT_OUT] = [1, 2];

interface Made {
  blob: Blob;
  remark?: string;
  /** If it is not the one that was planned. */
  name?: string;
}

let running: AbortController | undefined;

/** Runs one download at a time, with a way to cancel it. `make` gives the file and what to say of it. */
async function download(planned: string, make: (signal: AbortSignal, status: HTMLElement) => Promise<Made>) {
  running?.abort();
  const controller = new AbortController();
  running = controller;
  try {
    const status = toast(`Preparing ${planned}…`, "", { label: "Cancel", run: () => controller.abort() });
    const { blob, remark = "", name = planned } = await make(controller.signal, status);
    const href = URL.createObjectURL(blob);
    Object.assign(element("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), HANDOVER);
    toast(`Downloading ${name} (${formatSize(blob.size)}). ${remark}`);
  } catch (error) {
    if (!controller.signal.aborted) toast(`${planned} could not be made: ${messageOf(error)}.`, "bad");
  }
}

export function downloadBody(
  { collection, row, bodyRow = row, description }: OpenRecord,
  asStored = false,
): Promise<void> {
  const place = collection.store.place(bodyRow);
  const { fileName } = description;
  return download(fileName, async (signal) => {
    const { blob, isDecoded, fault } = await new JobRunner().runLast("saveBody", { place, asStored }, signal);
    const remark =
      fault &&
      `${isDecoded ? "It is only the part that decodes" : "It is as stored, since it does not decode"}: ${fault}.`;
    return { blob, remark, name: isDecoded ? fileName : `${fileName}.raw` };
  });
}

/** Marks the selected rows with the rest of their captures, and the originals without which revisits would have no body. */
async function markWanted(store: RowStore, selection: Selection, pace: Pace) {
  while (!selection.isCurrent) await pace.rest().then(() => selection.advance(4));
  const marks = new Uint8Array(store.count);
  const totals = { listed: 0, linked: 0, originals: 0, orphans: 0, damaged: 0 };
  const revisits: number[] = [];
  function mark(row: number, total: keyof typeof totals): void {
    if (marks[row] !== 0) return;
    marks[row] = store.damaged.has(row) ? LEFT_OUT : WANTED;
    totals[marks[row] === WANTED ? total : "damaged"]++;
    if (marks[row] === WANTED && isRevisit(store, row)) revisits.push(row);
  }
  const markCapture = (row: number) => {
    for (const other of store.captureWith(row)) mark(other, "linked");
  };
  const { count } = selection;
  for (const each of [(row: number) => mark(row, "listed"), markCapture]) {
    for (let index = 0; index < count; index++) {
      if (index % 1024 === 0 && pace.isDue) await pace.rest();
      each(selection.rowAt(index));
    }
  }
  for (const revisit of revisits) {
    if (pace.isDue) await pace.rest();
    const originals = await originalsOf(store, revisit);
    if (!originals.length) totals.orphans++;
    for (const original of originals) {
      mark(original, "originals");
      markCapture(original);
    }
  }
  return { has: (row: number) => marks[row] === WANTED, ...totals };
}

async function picksOf(store: RowStore, has: (row: number) => boolean, pace: Pace): Promise<Picks[]> {
  const { offset, length } = store.numbers;
  const picks = new Map<ArchiveAddress, number[]>();
  for (const { archive, archiveStart, first, count } of store.runs) {
    const places = picks.get(archive) ?? [];
    for (let row = first; row < first + count; row++)
      if (has(row)) places.push(row - archiveStart, offset.get(row), length.get(row));
    if (places.length) picks.set(archive, places);
    if (pace.isDue) await pace.rest();
  }
  return Array.from(picks, ([archive, places]) => ({ archive, places: new Float64Array(places) }));
}

export function downloadRecords({ store, files, phase, isListed }: Collection, selection: Selection): Promise<void> {
  const stem =
    files.length > 1 ? "records" : files[0].input.name.replace(/^.*\//, "").replace(/\.(w?arc|wacz)\b.*$/i, "");
  return download(`${stem}-filtered.warc.gz`, async (signal, status) => {
    const pace = new Pace(signal);
    const { has, listed, linked, originals, orphans, damaged } = await markWanted(store, selection, pace);
    const picks = await picksOf(store, has, pace);
    const blob = await new JobRunner().runLast("saveRecords", picks, signal, (done) => {
      status.textContent = `Packing ${formatCount(done)} of ${counted(listed + linked + originals, "record")}…`;
    });
    const remarks = [
      `It holds ${counted(listed, "record")}${originals ? `, and ${counted(originals, "original")} that revisits refer to` : ""}.`,
      linked &&
        `With them ${linked === 1 ? "goes" : "go"} ${counted(linked, "other record")} of their captures, such as requests.`,
      orphans && `The original of ${counted(orphans, "revisit")} is not in the open files.`,
      damaged && `It leaves out ${counted(damaged, "damaged record")}.`,
      isListed
        ? phase !== "done" && "The check for damage had not finished."
        : "The scan had not finished, so later records are not in it.",
    ];
    return { blob, remark: remarks.filter(Boolean).join(" ") };
  });
}
