import { Collection } from "../collection.ts";
import { nextTask, SLICE } from "../pace.ts";
import { Selection } from "../rows/selection.ts";
import type { Input } from "../worker/sources.ts";
import { Chart } from "./chart.ts";
import { Detail } from "./detail.ts";
import { find } from "./dom.ts";
import { downloadRecords } from "./downloads.ts";
import { Filters } from "./filters.ts";
import { counted, formatSize, visible } from "./format.ts";
import { RecordList } from "./list.ts";
import { drawLosses, drawStatus } from "./status.ts";

/** Ties the open files to the filters, the chart, the list and the record. */
export class Workspace {
  readonly filters = new Filters(() => this.#select());
  readonly list = new RecordList((row, byPointer) => this.#choose(row, byPointer));
  readonly detail = new Detail(
    (row) => this.#choose(row, true),
    () => this.leaveRecord(),
  );
  readonly #chart = new Chart((facet, label) => this.filters.toggle(facet, label));
  readonly #root = find("#workspace");
  #collection?: Collection;
  #selection?: Selection;
  #isCatchingUp = false;
  #frame?: number;

  constructor() {
    find("#cancel").onclick = () => this.#collection?.cancel();
    find("#save").onclick = () =>
      this.#collection && this.#selection && downloadRecords(this.#collection, this.#selection);
  }

  open(inputs: Input[]): void {
    if (!inputs.length) return;
    this.detail.clear();
    this.#collection?.close();
    const collection = new Collection(inputs, () => collection === this.#collection && this.#onScan(collection));
    this.#collection = collection;
    const name = inputs.length > 1 ? counted(inputs.length, "file") : visible(inputs[0].name);
    document.title = `${name} – WARC viewer`;
    find("#files").textContent = `${name} · ${formatSize(collection.size)}`;
    find("#files").title = inputs.map((input) => input.name).join("\n");
    find("#welcome").hidden = true;
    find("#toast").hidden = true;
    this.#root.hidden = false;
    this.filters.reset();
    this.#draw();
    this.leaveRecord();
  }

  /** In a narrow window, the record covers the list. */
  enterRecord(): void {
    if (this.list.chosen === undefined) this.list.move(1);
    if (this.list.chosen === undefined) return;
    this.#root.classList.add("reading");
    this.detail.focus();
  }

  leaveRecord(): void {
    this.#root.classList.remove("reading");
    this.list.focus();
  }

  #choose(row: number, byPointer: boolean): void {
    if (!this.#collection) return;
    this.list.mark(row);
    if (byPointer) this.#root.classList.add("reading");
    this.detail.show(this.#collection, row);
  }

  #onScan(collection: Collection): void {
    const { chosen } = this.list;
    const isOutdated = this.detail.hasNewPartner || (collection.state !== "scanning" && this.detail.awaitsScan);
    if (isOutdated && chosen !== undefined) this.detail.show(collection, chosen);
    this.#catchUp();
  }

  #select(): void {
    if (!this.#collection) return;
    this.#selection = new Selection(this.#collection.store, this.filters.query);
    this.list.show(this.#collection.store, this.#selection);
    find("#list").ariaBusy = "true";
    this.#catchUp();
  }

  /** Filters in slices, and draws what has been found at each frame. */
  async #catchUp(): Promise<void> {
    if (this.#isCatchingUp) return;
    this.#isCatchingUp = true;
    for (;;) {
      this.#selection?.advance(SLICE);
      this.#frame ??= requestAnimationFrame(() => {
        this.#frame = undefined;
        this.#draw();
      });
      if (this.#selection?.isCurrent) break;
      await nextTask();
    }
    this.#isCatchingUp = false;
  }

  #draw(): void {
    const [collection, selection] = [this.#collection, this.#selection];
    if (!collection || !selection) return;
    this.filters.offer(collection.store);
    this.#chart.draw(collection.store, selection);
    drawLosses(collection);
    drawStatus(collection, selection, this.filters.isActive);
    this.list.draw();
  }
}
