import type { Selection } from "../rows/selection.ts";
import type { RowStore } from "../rows/store.ts";
import { element, find, setText } from "./dom.ts";
import { formatDate, formatSize, toneOf, visible } from "./format.ts";

const ROW_HEIGHT = 28;
/** Browsers cap the height of an element. A longer list scrolls by more than a pixel for each pixel. */
const TALLEST = 8_000_000;
const CELLS = 6;
const URL_END = 18;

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

  get rowsInSight(): number {
    return Math.max(Math.floor(this.#scroller.clientHeight / ROW_HEIGHT), 1);
  }

  show(store: RowStore, selection: Selection): void {
    if (store !== this.#shown?.store) this.chosen = undefined;
    this.#shown = { store, selection };
    this.#top = 0;
    this.#scrollTop = this.#scroller.scrollTop = 0;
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
  mark(row: number): void {
    this.chosen = row;
    const selection = this.#shown?.selection;
    const index = selection?.indexOf(row) ?? 0;
    if (selection && index < selection.count && selection.rowAt(index) === row) {
      this.draw();
      const top = index * ROW_HEIGHT;
      this.#top = Math.max(Math.min(this.#top, top), top + ROW_HEIGHT - this.#scroller.clientHeight);
    }
    this.draw();
  }

  draw(): void {
    if (!this.#shown) return;
    const { store, selection } = this.#shown;
    const view = this.#scroller.clientHeight;
    this.#scrollTo(selection.count * ROW_HEIGHT, view);
    const first = Math.floor(this.#top / ROW_HEIGHT);
    const count = Math.min(Math.ceil(view / ROW_HEIGHT) + 1, selection.count - first);
    while (this.#window.childElementCount < count) this.#window.append(newLine(this.#window.childElementCount));
    while (this.#window.childElementCount > count) this.#window.lastChild?.remove();
    this.#window.style.transform = `translateY(${Math.round(first * ROW_HEIGHT - this.#top)}px)`;
    this.#scroller.removeAttribute("aria-activedescendant");
    for (const [at, line] of this.#lines().entries()) {
      const row = selection.rowAt(first + at);
      if (line.dataset.row !== `${row}`) fill(line, store, row);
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
  const cells = Array.from({ length: CELLS }, () => element("span"));
  cells[2] = element("span", "url", element("span"), element("span"));
  return Object.assign(element("div", "row", ...cells), { id: `line-${index}`, role: "option" });
}

function fill(line: HTMLElement, store: RowStore, row: number): void {
  const { facets, numbers } = store;
  const status = facets.status.get(row);
  const url = visible(store.url(row));
  const texts = [
    facets.type.get(row),
    status,
    url.slice(0, -URL_END),
    url.slice(-URL_END),
    facets.mime.get(row),
    formatDate(numbers.time.get(row) / 1000),
    formatSize(numbers.size.get(row)),
  ];
  const cells = line.querySelectorAll("span:not(.url)");
  for (const [at, text] of texts.entries()) setText(cells[at], visible(text));
  line.children[1].className = toneOf(status);
  line.title = url;
  line.dataset.row = `${row}`;
}
