// What the page says of the files as a whole: counts, progress and losses.
import type { Collection } from "../collection.ts";
import type { Selection } from "../rows/selection.ts";
import type { Loss } from "../worker/scan.ts";
import { element, find, setText } from "./dom.ts";
import { counted, formatCount, formatSize, sentence, visible } from "./format.ts";

export function drawStatus(collection: Collection, selection: Selection, isFiltered: boolean): void {
  const { store, state, size, bytesRead } = collection;
  const isScanning = state === "scanning";
  const read = `${formatSize(bytesRead)} of ${formatSize(size)}`;
  find("#workspace").dataset.state = state;
  find("#list").ariaBusy = `${!selection.isCurrent}`;
  setText(
    find("#count"),
    `${isFiltered ? `${formatCount(selection.count)} of ` : ""}${counted(store.count, "record")}`,
  );
  setText(find("#scan-state"), { scanning: read, cancelled: `Scan cancelled after ${read}`, done: "" }[state]);
  Object.assign(find("#progress"), { hidden: !isScanning, value: bytesRead / (size || 1) });
  find("#cancel").hidden = !isScanning;
  find<HTMLButtonElement>("#save").disabled = !selection.count;

  find("#no-rows").hidden = selection.count > 0 || !selection.isCurrent;
  find("#clear").hidden = !isFiltered;
  const nothing = isFiltered ? "No record matches" : "No record was found";
  setText(find("#no-rows p"), isScanning ? `${nothing} so far.` : `${nothing}.`);
}

function lossLine({ file, range, reason }: Loss): HTMLElement {
  const place = range ? [formatCount(range.offset), formatCount(range.length)] : ["", "the rest"];
  const cells = [file, ...place, sentence(reason)].map((text) => element("td", "", visible(text)));
  return element("tr", "", ...cells);
}

let drawn: { collection: Collection; table: HTMLElement; lines: number } | undefined;

export function drawLosses(collection: Collection): void {
  const { listed, ranges, bytes, files } = collection.losses;
  const box = find<HTMLDetailsElement>("#losses");
  if (drawn?.collection !== collection) {
    const headings = ["File", "Offset", "Bytes lost", "Cause"].map((text) => element("th", "", text));
    drawn = { collection, table: element("table", "", element("tr", "", ...headings)), lines: 0 };
    find("#losses div").replaceChildren(drawn.table);
    box.open = matchMedia("(width >= 860px)").matches;
  }
  box.hidden = !listed.length;
  drawn.table.append(...listed.slice(drawn.lines).map(lossLine));
  drawn.lines = listed.length;
  const summary = [
    ranges && `${formatSize(bytes)} lost in ${counted(ranges, "damaged range")}.`,
    files && `${counted(files, "file")} could not be read to the end.`,
    ranges + files > listed.length && `The first ${formatCount(listed.length)} are shown here.`,
    collection.state === "done" && collection.store.count && "Every record that could be recovered is listed.",
  ];
  setText(find("#losses summary"), summary.filter(Boolean).join(" "));
}
