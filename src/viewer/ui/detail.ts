import type { Collection } from "../collection.ts";
import { partnerOf, payloadRowOf } from "../rows/links.ts";
import { messageOf } from "../worker/job.ts";
import { BODY_VIEWS, type BodyView, viewsFor } from "./body-views.ts";
import { button, element, find } from "./dom.ts";
import { downloadBody } from "./downloads.ts";
import { formatSize, visible } from "./format.ts";
import { headSection, httpTitle } from "./heads.ts";
import { type OpenRecord, showChecks, summaryOf } from "./summary.ts";

type View = BodyView | "Headers";

/** A page is parsed in one go on the main thread, so a long one is shown whole only on request. */
const FIRST_PART = 500_000;
const LARGEST_PART = 20_000_000;
/** A quick record replaces the last one with no flicker between. */
const PATIENCE = 200;

const placeholder = (text: string) => element("p", "placeholder", visible(text));

async function openRecord(collection: Collection, row: number, signal: AbortSignal): Promise<OpenRecord> {
  const { store, reader } = collection;
  const bodyRow = await payloadRowOf(store, row);
  const description = await reader.run("describe", store.place(row), signal);
  const content =
    bodyRow === undefined
      ? undefined
      : await reader.run("content", { place: store.place(bodyRow), limit: FIRST_PART }, signal);
  return { collection, row, description, bodyRow, content, partner: partnerOf(store, row) };
}

/** The pane that shows one record. It is `aria-busy` until the record and its current view are there. */
export class Detail {
  /** Whether what is shown lacks a record that a scan still under way may find. */
  awaitsScan = false;
  readonly #pane = find("#detail");
  readonly #goTo: (row: number) => void;
  readonly #back: HTMLElement;
  #shown?: OpenRecord;
  #record = new AbortController();
  #view = new AbortController();
  /** The view that the user last asked for, which is kept from record to record where it applies. */
  #preferred?: View;

  constructor(goTo: (row: number) => void, onBack: () => void) {
    this.#goTo = goTo;
    this.#back = button("back", "← Records", onBack);
  }

  /** Whether the scan has paired the record since it was drawn. */
  get hasNewPartner(): boolean {
    const shown = this.#shown;
    return shown !== undefined && shown.partner !== partnerOf(shown.collection.store, shown.row);
  }

  clear(): void {
    this.#abandon();
    this.#pane.replaceChildren(placeholder("Choose a record to see its body, headers and digests."));
    this.#pane.ariaBusy = "false";
  }

  focus(): void {
    (this.#pane.querySelector<HTMLElement>(".panel") ?? this.#back).focus();
  }

  /** Goes to the next view, or with -1 the previous. */
  turn(by: number): void {
    const tabs = Array.from(this.#pane.querySelectorAll<HTMLElement>("[role=tab]"));
    const current = tabs.findIndex((tab) => tab.ariaSelected === "true");
    const next = tabs.at((current + by) % tabs.length);
    if (document.activeElement === tabs[current]) next?.focus();
    next?.click();
  }

  async show(collection: Collection, row: number): Promise<void> {
    const signal = this.#abandon();
    const hadFocus = this.#pane.contains(document.activeElement);
    const hasOffset = collection.store.place(row).length > 0;
    const waiting = hasOffset
      ? "Reading…"
      : "This record shares a compressed member, so the file is read from its start…";
    const timer = setTimeout(() => this.#pane.replaceChildren(this.#back, placeholder(waiting)), PATIENCE);
    this.#pane.ariaBusy = "true";
    try {
      const open = await openRecord(collection, row, signal).finally(() => clearTimeout(timer));
      const checks = element("div", "", element("p", "muted", "Checking digests…"));
      const drawn = this.#draw(open, checks);
      if (hadFocus) this.focus();
      await drawn;
      if (!signal.aborted) await showChecks(open, checks, signal);
    } catch (error) {
      if (signal.aborted) return;
      this.#pane.replaceChildren(this.#back, placeholder(`This record could not be read: ${messageOf(error)}.`));
      this.#pane.ariaBusy = "false";
    }
  }

  #abandon(): AbortSignal {
    this.awaitsScan = false;
    this.#shown = undefined;
    this.#view.abort();
    this.#record.abort();
    this.#record = new AbortController();
    return this.#record.signal;
  }

  #draw(open: OpenRecord, checks: HTMLElement): Promise<void> {
    const { collection, bodyRow, content } = open;
    this.awaitsScan = bodyRow === undefined;
    this.#shown = open;
    const views: View[] = [...(content ? viewsFor(content) : []), "Headers"];
    const panel = Object.assign(element("div", "panel"), { role: "tabpanel", tabIndex: 0 });
    const choose = (view: View) => {
      for (const [at, tab] of tabs.entries())
        Object.assign(tab, {
          role: "tab",
          ariaSelected: `${views[at] === view}`,
          tabIndex: views[at] === view ? 0 : -1,
        });
      return this.#fill(panel, open, view);
    };
    const tabs = views.map((view) =>
      button("", view, () => {
        // Going back to a record's own best view lets the next record have its own too.
        this.#preferred = view === views[0] ? undefined : view;
        choose(view);
      }),
    );
    const isFaulty = Boolean(content?.fault);
    const save =
      bodyRow !== undefined &&
      views.length > 1 &&
      button("link", isFaulty ? "Download as stored" : "Download body", () =>
        downloadBody(collection, bodyRow, isFaulty),
      );
    const strip = element("div", "tabs", Object.assign(element("div", "", ...tabs), { role: "tablist" }), save);
    this.#pane.replaceChildren(this.#back, summaryOf(open, checks, this.#goTo), strip, panel);
    return choose(this.#preferred && views.includes(this.#preferred) ? this.#preferred : views[0]);
  }

  async #fill(panel: HTMLElement, open: OpenRecord, view: View, wantsAll = view === "Image"): Promise<void> {
    this.#view.abort();
    this.#view = new AbortController();
    const { signal } = this.#view;
    this.#pane.ariaBusy = "true";
    panel.ariaLabel = view;
    const timer = setTimeout(() => signal.aborted || panel.replaceChildren(placeholder("Reading…")), PATIENCE);
    const made = view === "Headers" ? headers(open, signal) : this.#body(panel, open, view, wantsAll, signal);
    const nodes = await made.catch((error) => [placeholder(`This view failed: ${messageOf(error)}.`)]);
    clearTimeout(timer);
    if (signal.aborted) return;
    panel.replaceChildren(...nodes);
    this.#pane.ariaBusy = "false";
  }

  async #body(panel: HTMLElement, open: OpenRecord, view: BodyView, wantsAll: boolean, signal: AbortSignal) {
    const { collection, row, bodyRow, description } = open;
    if (!open.content || bodyRow === undefined) return [];
    if (wantsAll && open.content.isCut && open.content.bytes.length < LARGEST_PART) {
      const place = collection.store.place(bodyRow);
      open.content = await collection.reader.run("content", { place, limit: LARGEST_PART }, signal);
    }
    const { content } = open;
    const notes: Node[] = [];
    if (content.fault)
      notes.push(element("p", "note warn", visible(`The body could not be decoded: ${content.fault}.`)));
    if (content.isCut) {
      const more =
        content.bytes.length < LARGEST_PART && button("link", "Show more", () => this.#fill(panel, open, view, true));
      notes.push(
        element(
          "p",
          "note",
          `This is the first ${formatSize(content.bytes.length)}. `,
          more || "Download the body for the rest.",
        ),
      );
    }
    const onMissing = () => {
      this.awaitsScan ||= !signal.aborted;
    };
    const shown = { collection, row, url: description.url, content, panel, signal, onMissing };
    return [...notes, ...(await BODY_VIEWS[view](shown))];
  }
}

async function headers(open: OpenRecord, signal: AbortSignal): Promise<Node[]> {
  const { collection, row, description, partner, bodyRow } = open;
  const linked = async (other: number | undefined, label: string) => {
    if (other === undefined || other === row) return [];
    const found = await collection.reader.run("describe", collection.store.place(other), signal);
    return headSection(`${label} ${httpTitle(found)}`, found.http);
  };
  const sections = [
    ...headSection("WARC header", description.warc),
    ...headSection(httpTitle(description), description.http),
    ...(await linked(partner, "Linked")),
    ...(await linked(bodyRow, "Original")),
  ];
  return [element("div", "heads", ...sections)];
}
