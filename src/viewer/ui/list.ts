import type { Selection } from "../rows/selection.ts";
import type { RowStore } from "../rows/store.ts";
import { element, find, setText } from "./dom.ts";
import { formatDate, formatSize, toneOf, visible } from "./format.ts";

/** Browsers cap the height of an element. A longer list scrolls by more than a pixel for each pixel. */
const TALLEST = 8_000_000;
const CELLS = 6;
/** The characters of a URL that always show: at its end, and before the first that tells it from its neighbours. */
const URL_KEPT = { end: 18, lead: 8 };
/** A URL of so many characters is left in one piece, for screen readers and for finding in the page. */
const ALWAYS_FITS = 48;

/** The list of records. Only the rows in sight exist as elements. */
export class RecordList {
  /** The chosen row of the store, which the filters may hide. */
  chosen?: number;
  readonly #scroller = find("#list");
  readonly #extent = find("#list .extent");
  readonly #window = find("#list .window");
  readonly #onChoose: (row: number, byPointer: boolean) => void;
  #shown?: { store: RowStore; selection: Selection };
  /** How far down the whole list the view starts, in pixels. The scroll bar is too coarse to hold it. */
  #top = 0;
  #scrollTop = 0;

  constructor(onChoose: (row: number, byPointer: boolean) => void) {
    this.#onChoose = onChoose;
    this.#scroller.addEventListener("scroll", () => this.draw(), { passive: true });
    new ResizeObserver(() => this.draw()).observe(this.#scroller);
    this.#window.onclick = ({ target }) => {
      const row = (target as Element).closest<HTMLElement>(".row")?.dataset.row;
      if (row) onChoose(Number(row), true);
    };
  }

  get isInSight(): boolean {
    return this.#scroller.checkVisibility({ visibilityProperty: true });
  }

  /** A narrow list has two lines for each row. */
  get #rowHeight(): number {
    return Number.parseInt(getComputedStyle(this.#window).getPropertyValue("--row-height"), 10);
  }

  get rowsInSight(): number {
    return Math.max(Math.floor(this.#scroller.clientHeight / this.#rowHeight), 1);
  }

  show(store: RowStore, selection: Selection, keepsPlace = false): void {
    if (store !== this.#shown?.store) this.chosen = undefined;
    this.#shown = { store, selection };
    if (!keepsPlace) this.#top = this.#scrollTop = this.#scroller.scrollTop = 0;
    for (const line of this.#lines()) delete line.dataset.row;
  }

  focus(): void {
    this.#scroller.focus();
  }

  /** Chooses the row that many further down. */
  move(by: number): void {
    const selection = this.#shown?.selection;
    if (!selection?.count) return;
    const from = this.chosen === undefined ? 0 : selection.indexOf(this.chosen);
    const isListed = from < selection.count && selection.rowAt(from) === this.chosen;
    const row = selection.rowAt(Math.min(Math.max(from + by - Number(!isListed && by > 0), 0), selection.count - 1));
    if (row !== this.chosen) this.#onChoose(row, false);
  }

  /** Marks the row, and brings it into sight if it is listed. */
  mark(row: number | undefined): void {
    this.chosen = row;
    const selection = this.#shown?.selection;
    const index = selection?.indexOf(row ?? 0) ?? 0;
    if (selection && index < selection.count && selection.rowAt(index) === row) {
      this.draw();
      const top = index * this.#rowHeight;
      this.#top = Math.max(Math.min(this.#top, top), top + this.#rowHeight - this.#scroller.clientHeight);
    }
    this.draw();
  }

  draw(): void {
    if (!this.#shown) return;
    const { store, selection } = this.#shown;
    const view = this.#scroller.clientHeight;
    // Hidden, it has no place to keep.
    if (!view) return;
    const height = this.#rowHeight;
    this.#scrollTo(selection.count * height, view);
    const first = Math.floor(this.#top / height);
    const count = Math.min(Math.ceil(view / height) + 1, selection.count - first);
    while (this.#window.childElementCount < count) this.#window.append(newLine(this.#window.childElementCount));
    while (this.#window.childElementCount > count) this.#window.lastChild?.remove();
    this.#window.style.transform = `translateY(${Math.round(first * height - this.#top)}px)`;
    this.#scroller.removeAttribute("aria-activedescendant");
    for (const [at, line] of this.#lines().entries()) {
      const row = selection.rowAt(first + at);
      if (line.dataset.row !== `${row}`) fill(line, store, row, neighboursOf(selection, first + at));
      line.classList.toggle("damaged", store.damaged.has(row));
      line.ariaSelected = `${row === this.chosen}`;
      line.ariaPosInSet = `${first + at + 1}`;
      line.ariaSetSize = `${selection.count}`;
      if (row === this.chosen) this.#scroller.setAttribute("aria-activedescendant", line.id);
    }
  }

  #lines(): HTMLElement[] {
    return Array.from(this.#window.children) as HTMLElement[];
  }

  /** Follows the scroll bar if the user has moved it, and otherwise makes it follow the list. */
  #scrollTo(height: number, view: number): void {
    const scroller = this.#scroller;
    const isMoved = scroller.scrollTop !== this.#scrollTop;
    const scale = height > TALLEST ? (height - view) / (TALLEST - view) : 1;
    this.#top = Math.max(Math.min(isMoved ? scroller.scrollTop * scale : this.#top, height - view), 0);
    this.#extent.style.height = `${Math.min(height, TALLEST)}px`;
    if (Math.abs(scroller.scrollTop - this.#top / scale) >= 1) scroller.scrollTop = this.#top / scale;
    this.#scrollTop = scroller.scrollTop;
  }
}

function newLine(index: number): HTMLElement {
  const cells = [
    element("span", "url", element("span"), element("span")),
    ...Array.from({ length: CELLS }, () => element("span")),
  ];
  return Object.assign(element("div", "row", ...cells), { id: `line-${index}`, role: "option" });
}

/** Two on each side, since the nearest is often the same capture's request. */
function neighboursOf(selection: Selection, index: number): number[] {
  return [-2, -1, 1, 2]
    .map((step) => index + step)
    .filter((at) => at >= 0 && at < selection.count)
    .map((at) => selection.rowAt(at));
}

/** A URL that does not fit loses the end of its first part. The second starts where it differs from the likest of `others`. */
function partsOf(url: string, others: string[]): [string, string] {
  if (url.length <= ALWAYS_FITS) return ["", url];
  let shared = 0;
  for (const other of others.filter((one) => one !== url)) {
    let length = 0;
    while (length < url.length && url[length] === other[length]) length++;
    shared = Math.max(shared, length);
  }
  const start = url.indexOf("/", url.indexOf("//") + 2);
  const cut = Math.min(shared > start + 1 ? shared - URL_KEPT.lead : Infinity, url.length - URL_KEPT.end);
  return [url.slice(0, Math.max(cut, 0)), url.slice(Math.max(cut, 0))];
}

function fill(line: HTMLElement, store: RowStore, row: number, neighbours: number[]): void {
  const { facets, numbers } = store;
  const status = facets.status.get(row);
  const url = store.url(row);
  const { name } = store.inputOf(row);
  const texts = [
    ...partsOf(
      url,
      neighbours.map((one) => store.url(one)),
    ),
    facets.type.get(row),
    status,
    facets.mime.get(row).replace("(none)", ""),
    formatDate(numbers.time.get(row) / 1000),
    formatSize(numbers.size.get(row)),
    // The end of a name says the most, so the cell is laid out from the right.
    `\u200e${name}\u200e`,
  ];
  const cells = line.querySelectorAll<HTMLElement>("span:not(.url)");
  for (const [at, text] of texts.entries()) setText(cells[at], visible(text));
  cells[3].className = toneOf(status);
  cells[7].title = visible(name);
  line.title = visible(url);
  line.dataset.row = `${row}`;
}
