// The banner of what could not be read.

import type { Collection } from "../collection.ts";
import type { Loss } from "../worker/pass.ts";
import { element, find, setText } from "./dom.ts";
import { counted, formatCount, formatSize, sentence, visible } from "./format.ts";

/** More lines than this would slow the page down. */
const LINES = 500;

function lossLine({ archive, range, reason }: Loss): HTMLElement {
  const place = range ? [formatCount(range.offset), formatCount(range.length)] : ["", "the rest"];
  const cells = [archive.name, ...place, sentence(reason)].map((text) => element("td", "", visible(text)));
  return element("tr", "", ...cells);
}

/** Stands for what the table shows, so that it is made anew only when that changes. */
let drawn = "";

export function drawLosses({ files, phase }: Collection): void {
  const box = find<HTMLDetailsElement>("#losses");
  const refusals = files.flatMap(({ refusal }) => refusal ?? []);
  const hurt = files.filter(({ refusal, losses }) => !refusal && losses.listed.length);
  const listed = hurt.flatMap(({ losses }) => losses.listed).slice(0, LINES);
  const [ranges, bytes, unfinished] = (["ranges", "bytes", "unfinished"] as const).map((name) =>
    hurt.reduce((sum, { losses }) => sum + losses[name], 0),
  );
  const unlisted = hurt.filter((file) => !file.isListed && file.losses.unfinished);
  const [stoppedBy] = unlisted.flatMap(({ losses }) => losses.listed.filter(({ range }) => !range));
  const summary = [
    refusals.length > 3
      ? `${counted(refusals.length, "file")} are not web archives.`
      : refusals.map((text) => `${visible(text)}.`).join(" "),
    ranges && `${formatSize(bytes)} lost in ${counted(ranges, "damaged range")}.`,
    unfinished &&
      `${counted(unfinished, "file")} could not be read to the end${unfinished === 1 && stoppedBy ? `: ${visible(stoppedBy.reason)}` : ""}.`,
    ranges + unfinished > listed.length && `The first ${formatCount(listed.length)} are shown here.`,
    unlisted.length
      ? "The list is incomplete."
      : ranges && phase === "done" && "Every record that could be recovered is listed.",
  ];
  setText(find("#losses summary"), summary.filter(Boolean).join(" "));
  if (box.hidden) box.open = matchMedia("(width >= 860px)").matches;
  box.hidden = !listed.length && !refusals.length;

  const state = `${refusals.length} ${listed.length} ${hurt.map(({ input }) => input.name)}`;
  if (state === drawn) return;
  drawn = state;
  const headings = ["File", "Offset", "Bytes lost", "Cause"].map((text) => element("th", "", text));
  const notes =
    refusals.length > 3 ? refusals.slice(0, LINES).map((text) => element("p", "", `${visible(text)}.`)) : [];
  const table = listed.length ? [element("table", "", element("tr", "", ...headings), ...listed.map(lossLine))] : [];
  find("#losses div").replaceChildren(...notes, ...table);
}
