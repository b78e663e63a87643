import type { Collection } from "../collection.ts";
import { JobRunner } from "../job-runner.ts";
import { Pace } from "../pace.ts";
import { parseUrl } from "../rows/keys.ts";
import { isRevisit, originalsOf } from "../rows/links.ts";
import type { Selection } from "../rows/selection.ts";
import type { RowStore } from "../rows/store.ts";
import { messageOf } from "../worker/job.ts";
import type { Picks } from "../worker/save.ts";
import type { ArchiveAddress } from "../worker/sources.ts";
import { element } from "./dom.ts";
import { counted, formatCount, formatSize } from "./format.ts";
import { toast } from "./toast.ts";

/** Time for the browser to take up a download, after which its address can go. */
const HANDOVER = 60_000;
const ENDINGS: Record<string, string> = { plain: "txt", javascript: "js", jpeg: "jpg", "warc-fields": "txt" };

let running: AbortController | undefined;

/** Runs one download at a time, with a way to cancel it. `make` gives the file and what to say of it. */
async function download(name: string, make: (signal: AbortSignal, status: HTMLElement) => Promise<[Blob, string?]>) {
  running?.abort();
  const controller = new AbortController();
  running = controller;
  try {
    const status = toast(`Preparing ${name}…`, "", { label: "Cancel", run: () => controller.abort() });
    const [blob, remark = ""] = await make(controller.signal, status);
    const href = URL.createObjectURL(blob);
    Object.assign(element("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), HANDOVER);
    toast(`Downloading ${name} (${formatSize(blob.size)}). ${remark}`);
  } catch (error) {
    if (!controller.signal.aborted) toast(`${name} could not be made: ${messageOf(error)}.`, "bad");
  }
}

function bodyName(store: RowStore, row: number): string {
  const name =
    parseUrl(store.url(row))
      ?.pathname.split("/")
      .pop()
      ?.replace(/[^\w.-]+/g, "_")
      .slice(-100) || "body";
  const subtype = /\/(?:x-)?([\w-]+)/.exec(store.facets.mime.get(row))?.[1] ?? "bin";
  return name.includes(".")
    ? name
    : `${name}.${Object.hasOwn(ENDINGS, subtype) ? ENDINGS[subtype] : subtype.length > 5 ? "bin" : subtype}`;
}

export function downloadBody({ store }: Collection, row: number, asStored = false): Promise<void> {
  const place = store.place(row);
  return download(`${bodyName(store, row)}${asStored ? ".raw" : ""}`, async (signal) => [
    await new JobRunner().runLast("saveBody", { place, asStored }, signal),
  ]);
}

/** Marks the selected rows, and the originals without which their revisits would have no body. */
async function markWanted(store: RowStore, selection: Selection, pace: Pace) {
  while (!selection.isCurrent) await pace.rest().then(() => selection.advance(4));
  const { count } = selection;
  const wanted = new Set<number>();
  const marks = new Uint8Array(store.count);
  for (let index = 0; index < count; index++) marks[selection.rowAt(index)] = 1;
  let orphans = 0;
  for (let index = 0; index < count; index++) {
    const row = selection.rowAt(index);
    if (index % 1024 === 0 && pace.isDue) await pace.rest();
    if (!isRevisit(store, row)) continue;
    if (pace.isDue) await pace.rest();
    const originals = await originalsOf(store, row);
    if (!originals.length) orphans++;
    for (const original of originals) if (!marks[original]) wanted.add(original);
  }
  return { has: (row: number) => marks[row] === 1 || wanted.has(row), count, added: wanted.size, orphans };
}

async function picksOf(store: RowStore, has: (row: number) => boolean, pace: Pace): Promise<Picks[]> {
  const { offset, length } = store.numbers;
  const picks = new Map<ArchiveAddress, number[]>();
  for (const { archive, archiveStart, first, count } of store.runs) {
    const places = picks.get(archive) ?? [];
    picks.set(archive, places);
    for (let row = first; row < first + count; row++)
      if (has(row)) places.push(row - archiveStart, offset.get(row), length.get(row));
    if (pace.isDue) await pace.rest();
  }
  return Array.from(picks, ([archive, places]) => ({ archive, places: new Float64Array(places) }));
}

export function downloadRecords({ store, inputs, state }: Collection, selection: Selection): Promise<void> {
  const stem = inputs.length > 1 ? "records" : inputs[0].name.replace(/\.(w?arc|wacz)\b.*$/i, "");
  return download(`${stem}-filtered.warc.gz`, async (signal, status) => {
    const pace = new Pace(signal);
    const { has, count, added, orphans } = await markWanted(store, selection, pace);
    const picks = await picksOf(store, has, pace);
    const blob = await new JobRunner().runLast("saveRecords", picks, signal, (done) => {
      status.textContent = `Packing ${formatCount(done)} of ${counted(count + added, "record")}…`;
    });
    const remarks = [
      `It holds ${counted(count, "record")}${added ? `, and ${counted(added, "original")} that revisits refer to` : ""}.`,
      orphans && `The original of ${counted(orphans, "revisit")} is not in the open files.`,
      state !== "done" && "The scan had not finished, so later records are not in it.",
    ];
    return [blob, remarks.filter(Boolean).join(" ")];
  });
}
