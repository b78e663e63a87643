import type { Facet } from "../rows/batch.ts";
import { FACETS } from "../rows/batch.ts";
import type { Selection } from "../rows/selection.ts";
import type { RowStore } from "../rows/store.ts";
import { element, find, setText } from "./dom.ts";
import { formatSize, visible } from "./format.ts";

const TITLES = { type: "type", status: "status", mime: "MIME type", host: "host" };
const BARS = 5;

interface Share {
  /** Undefined for all the smaller ones together. */
  label?: string;
  bytes: number;
}

/** One pass, because there can be as many hosts as records. */
function largestShares(totals: Float64Array, labels: string[]): { shares: Share[]; sum: number } {
  const top: Share[] = [];
  let [used, sum] = [0, 0];
  for (let code = 0; code < totals.length; code++) {
    // As in `warc-streams stats`, a record with no status has no share of those.
    const bytes = labels[code] ? totals[code] : 0;
    sum += bytes;
    if (bytes) used++;
    if (bytes <= (top[BARS - 1]?.bytes ?? 0)) continue;
    top.splice(BARS - 1, 1, { label: labels[code], bytes });
    top.sort((a, b) => b.bytes - a.bytes);
  }
  if (used > BARS) top[BARS - 1] = { bytes: top.slice(0, -1).reduce((rest, { bytes }) => rest - bytes, sum) };
  return { shares: top, sum };
}

/** Bytes by type, status, MIME type and host. Each bar is also a filter. */
export class Chart {
  readonly #onPick: (facet: Facet, label: string) => void;
  readonly #groups = FACETS.map((facet) => ({
    facet,
    bars: Array.from({ length: BARS }, () =>
      element("button", "share", element("span", "clipped"), element("span", "muted")),
    ),
  }));

  constructor(onPick: (facet: Facet, label: string) => void) {
    this.#onPick = onPick;
    for (const { facet, bars } of this.#groups)
      find("#chart").append(element("div", "", element("h2", "", `Bytes by ${TITLES[facet]}`), ...bars));
  }

  draw(store: RowStore, selection: Selection): void {
    for (const { facet, bars } of this.#groups) {
      const { shares, sum } = largestShares(selection.bytesBy[facet], store.facets[facet].labels);
      for (const [at, bar] of bars.entries()) {
        bar.hidden = at >= shares.length;
        if (bar.hidden) continue;
        const { label, bytes } = shares[at];
        bar.title = label === undefined ? "others" : visible(label);
        setText(bar.children[0], bar.title);
        setText(bar.children[1], formatSize(bytes));
        bar.style.setProperty("--share", `${Math.max(bytes / sum, 0.01)}`);
        bar.disabled = label === undefined;
        bar.ariaPressed = `${label !== undefined && selection.query[facet] === label}`;
        bar.onclick = () => this.#onPick(facet, label as string);
      }
    }
  }
}
