import type { OpenFile } from "../collection.ts";
import { Collection } from "../collection.ts";
import { follow, whyNotFollowed } from "../follow.ts";
import { nextTask, SLICE } from "../pace.ts";
import { parseUrl } from "../rows/keys.ts";
import { Selection } from "../rows/selection.ts";
import { TextSearch } from "../text-search.ts";
import { messageOf } from "../worker/job.ts";
import type { Input } from "../worker/sources.ts";
import { Chart } from "./chart.ts";
import { Detail } from "./detail.ts";
import { find } from "./dom.ts";
import { downloadRecords } from "./downloads.ts";
import { Filters } from "./filters.ts";
import { shortened } from "./heads.ts";
import { RecordList } from "./list.ts";
import { drawLosses } from "./losses.ts";
import { drawOpenFiles } from "./open-files.ts";
import { drawSearch, drawStatus } from "./status.ts";
import { dismiss, toast } from "./toast.ts";
import type { Stop } from "./trail.ts";
import { Trail } from "./trail.ts";

/** New rows of a long listing, and new results of a search of text, are listed at most this often, in milliseconds. */
const REFRESH_EVERY = 300;

/** Ties the open files to the filters, the chart, the list and the record. */
export class Workspace {
  readonly filters = new Filters(
    () => this.#select(),
    (text) => this.#searchText(text),
    () => this.list.focus(),
  );
  readonly list = new RecordList((row, byPointer) => this.#choose({ row }, byPointer));
  readonly detail = new Detail({
    goTo: (row) => this.#choose({ row }, true),
    follow: (address, row) => this.#follow(address, row),
    moveWithin: (stop) => this.#trail.visit(stop),
    leave: () => this.leaveRecord(),
    toggleWide: () => this.toggleWide(),
  });
  readonly #chart = new Chart((facet, label) => this.filters.toggle(facet, label));
  readonly #trail = new Trail(
    (stop) => this.#arrive(stop),
    () => this.detail.scroll,
  );
  readonly #root = find("#workspace");
  #collection = new Collection(() => this.#onScan());
  #selection = new Selection(this.#collection.store, { search: "" });
  /** The same query worked out anew, which takes over once it is complete, so that the list does not flicker. */
  #fresh?: Selection;
  #search?: TextSearch;
  #following = new AbortController();
  /** A message about the record at hand. */
  #notice?: HTMLElement;
  #isCatchingUp = false;
  #frame?: number;
  #progress?: ReturnType<typeof setTimeout>;
  #refreshing?: ReturnType<typeof setTimeout>;

  constructor() {
    find("#cancel").onclick = () => this.#collection.cancel();
    find("#save").onclick = () => downloadRecords(this.#collection, this.#selection);
    find("#text-search button").onclick = () => this.#search?.stop();
  }

  add(inputs: Omit<Input, "id">[]): void {
    if (!inputs.length) return;
    const isFirst = !this.#collection.files.length;
    dismiss(this.#notice);
    this.#collection.add(inputs);
    this.#showFiles();
    if (isFirst) {
      this.detail.clear();
      this.filters.reset();
    } else if (this.#search) this.#searchText(this.#search.text);
    this.#draw();
    this.leaveRecord();
  }

  /** In a narrow window, the record covers the list. */
  enterRecord(): void {
    if (this.list.chosen === undefined) this.list.move(1);
    if (this.list.chosen === undefined) return;
    this.#trail.visit({ row: this.list.chosen }, true);
    this.#root.classList.add("reading");
    this.detail.focus();
  }

  leaveRecord(): void {
    if (!this.list.isInSight) this.#trail.leave();
    this.#showList();
  }

  /** Gives the record the whole window, or takes that back. */
  toggleWide(): void {
    if (this.list.chosen === undefined) return;
    document.body.classList.toggle("wide");
    this.enterRecord();
  }

  #showList(): void {
    this.#root.classList.remove("reading");
    document.body.classList.remove("wide");
    this.list.focus();
  }

  #showFiles(): void {
    const { files } = this.#collection;
    find("#welcome").hidden = files.length > 0;
    this.#root.hidden = !files.length;
    this.#root.classList.toggle("several", files.length > 1);
    drawOpenFiles(this.#collection, (closing) => this.#close(closing));
    this.filters.offerFiles(files.map(({ input }) => input));
  }

  #close(files: OpenFile[]): void {
    for (const file of files) this.#collection.remove(file);
    if (!this.#collection.files.length) {
      this.#search?.stop();
      this.#collection.close();
      this.#collection = new Collection(() => this.#onScan());
      this.#trail.restart();
      this.filters.reset();
    } else if (this.#search && this.#search.state !== "stopped") this.#searchText(this.#search.text);
    this.#showFiles();
    this.#select();
    // What it shows may have come from a closed file.
    this.#arrive(this.list.chosen === undefined ? undefined : { row: this.list.chosen }, false);
  }

  #choose(stop: Stop, byPointer: boolean): void {
    this.#trail.visit(stop, !byPointer);
    this.#arrive(stop, byPointer);
  }

  #arrive(stop: Stop | undefined, coversList = true): void {
    const { store } = this.#collection;
    this.#following.abort();
    dismiss(this.#notice);
    if (!stop || store.closed.has(store.inputOf(stop.row).id)) {
      if (stop && coversList) this.#notice = toast("That record's file has been closed.");
      this.detail.clear();
      this.list.mark(undefined);
      this.#showList();
      return;
    }
    this.list.mark(stop.row);
    if (coversList) this.#root.classList.add("reading");
    this.detail.show(this.#collection, stop, !this.list.isInSight);
  }

  async #follow(address: string, near: number): Promise<void> {
    this.#following.abort();
    this.#following = new AbortController();
    const { signal } = this.#following;
    const start = parseUrl(address);
    try {
      const { url, row } = start ? await follow(this.#collection, start, near, signal) : {};
      const why = () => (url ? whyNotFollowed(this.#collection, url, near) : "This is no address");
      if (row === undefined) this.#notice = toast(`${why()}: ${shortened(url?.href ?? address)}`);
      else this.#choose({ row, fragment: url?.hash || undefined }, true);
    } catch (error) {
      if (!signal.aborted) toast(`The link could not be followed: ${messageOf(error)}.`, "bad");
    }
  }

  #searchText(text: string): void {
    this.#search?.stop();
    const onChange = (hasNews: boolean) => {
      if (search !== this.#search) return;
      if (hasNews) this.#refreshing ??= setTimeout(() => this.#refresh(), REFRESH_EVERY);
      this.#catchUp();
    };
    const search: TextSearch | undefined = text ? new TextSearch(this.#collection, text, onChange) : undefined;
    this.#search = search;
    this.#select();
  }

  #onScan(): void {
    this.detail.update(this.#collection);
    // Drawing takes a core from the listing, so once that fills the window, its progress is drawn less often.
    const isLong = this.#collection.phase !== "done" && this.#selection.count > 1000;
    if (!isLong) this.#catchUp();
    else
      this.#progress ??= setTimeout(() => {
        this.#progress = undefined;
        this.#catchUp();
      }, REFRESH_EVERY);
  }

  #newSelection(): Selection {
    clearTimeout(this.#refreshing);
    this.#refreshing = undefined;
    return new Selection(this.#collection.store, { ...this.filters.query, found: this.#search?.found });
  }

  #select(): void {
    this.#fresh = undefined;
    this.#selection = this.#newSelection();
    this.list.show(this.#collection.store, this.#selection);
    find("#list").ariaBusy = "true";
    this.#catchUp();
  }

  #refresh(): void {
    this.#fresh = this.#newSelection();
    this.#catchUp();
  }

  /** Filters in slices, and draws what has been found at each frame. */
  async #catchUp(): Promise<void> {
    if (this.#isCatchingUp) return;
    this.#isCatchingUp = true;
    for (;;) {
      (this.#fresh ?? this.#selection).advance(SLICE);
      if (this.#fresh?.isCurrent) {
        [this.#selection, this.#fresh] = [this.#fresh, undefined];
        this.list.show(this.#collection.store, this.#selection, true);
      }
      this.#frame ??= requestAnimationFrame(() => {
        this.#frame = undefined;
        this.#draw();
      });
      if (this.#selection.isCurrent && !this.#fresh) break;
      await nextTask();
    }
    this.#isCatchingUp = false;
  }

  #draw(): void {
    const [collection, selection] = [this.#collection, this.#selection];
    const isSettled = selection.isCurrent && !this.#fresh && !this.#refreshing;
    this.filters.offer(collection.store);
    this.#chart.draw(collection.store, selection);
    drawLosses(collection);
    drawSearch(this.#search, selection.count, isSettled, this.filters.isActive || !collection.isListed);
    drawStatus(collection, selection, {
      isFiltered: this.filters.isActive || this.#search !== undefined,
      isSettled,
      isSearching: this.#search?.state === "searching",
    });
    this.list.draw();
  }
}
