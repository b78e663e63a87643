// What the page says of the files as a whole: counts and progress.
import type { Collection, OpenFile } from "../collection.ts";
import type { Selection } from "../rows/selection.ts";
import type { TextSearch } from "../text-search.ts";
import { find, setText } from "./dom.ts";
import { counted, formatCount, formatSize, visible } from "./format.ts";

interface ListState {
  isFiltered: boolean;
  /** Whether the list has all that has been found. */
  isSettled: boolean;
  isSearching: boolean;
}

const sumOf = (files: OpenFile[], count: (file: OpenFile) => number) =>
  files.reduce((sum, file) => sum + count(file), 0);

function progressOf({ files, phase, isListed }: Collection): { text: string; share: number } {
  const size = sumOf(files, ({ input }) => input.size);
  const done = sumOf(files, (file) => (file.phase === phase ? file.bytesRead : file.input.size));
  const read = `${formatSize(done)} of ${formatSize(size)}`;
  const texts = {
    scanning: `Listing: ${read}`,
    checking: `Checking for damage: ${read}`,
    cancelled: isListed ? "Check cancelled: there may be more damage" : `Scan cancelled after ${read}`,
    done: isListed ? "" : "The list is incomplete",
  };
  return { text: texts[phase], share: done / (size || 1) };
}

export function drawStatus(
  collection: Collection,
  selection: Selection,
  { isFiltered, isSettled, isSearching }: ListState,
): void {
  const { files, phase } = collection;
  const isWorking = phase === "scanning" || phase === "checking";
  const { text, share } = progressOf(collection);
  find("#workspace").dataset.state = phase;
  find("#list").ariaBusy = `${!isSettled}`;
  setText(
    find("#count"),
    `${isFiltered ? `${formatCount(selection.count)} of ` : ""}${counted(
      sumOf(files, ({ records }) => records),
      "record",
    )}`,
  );
  setText(find("#scan-state"), text);
  Object.assign(find("#progress"), { hidden: !isWorking, value: share });
  find("#cancel").hidden = !isWorking;
  find<HTMLButtonElement>("#save").disabled = !selection.count;

  find("#no-rows").hidden = selection.count > 0 || !selection.isCurrent;
  find("#clear").hidden = !isFiltered;
  const nothing = isFiltered ? "No record matches" : "No record was found";
  setText(find("#no-rows p"), phase === "scanning" || isSearching || !isSettled ? `${nothing} so far.` : `${nothing}.`);
}

/** `count` is that of the listed records. `isNarrowed` says that filters or an incomplete list keep out others. */
export function drawSearch(
  search: TextSearch | undefined,
  count: number,
  isSettled: boolean,
  isNarrowed: boolean,
): void {
  const box = find("#text-search");
  box.hidden = !search;
  if (!search || (!isSettled && search.state !== "searching")) return;
  const { state, text, progress, unread } = search;
  const pages = counted(count, "page");
  const sentences = [
    {
      searching: `Searching: ${pages} so far.`,
      stopped: `Stopped at ${Math.floor(progress * 100)}%: ${pages} so far.`,
      done: `“${visible(text)}” is on ${pages}${isNarrowed ? " in this list" : ""}.`,
    }[state],
    unread.pages && `${counted(unread.pages, "page")} could not be decoded.`,
    unread.revisits && `The original of ${counted(unread.revisits, "revisit")} is not in the open files.`,
    unread.files && `${counted(unread.files, "file")} could not be read to the end.`,
  ];
  box.dataset.state = state;
  setText(find("#text-search span"), sentences.filter(Boolean).join(" "));
  Object.assign(find("#text-search progress"), { hidden: state !== "searching", value: progress });
  find("#text-search button").hidden = state !== "searching";
}
