import type { Collection } from "../collection.ts";
import type { PagePlace } from "../preview/frame.ts";
import { ASKED } from "../rows/capture-rows.ts";
import { partnerOf, payloadRowOf } from "../rows/links.ts";
import { messageOf } from "../worker/job.ts";
import type { Content } from "../worker/records.ts";
import type { Drawn } from "./body-views.ts";
import { BODY_VIEWS, type BodyView, viewsFor } from "./body-views.ts";
import { charsetMenu } from "./charsets.ts";
import { button, element, find } from "./dom.ts";
import { downloadBody } from "./downloads.ts";
import { formatSize, visible } from "./format.ts";
import { headSection, httpTitle } from "./heads.ts";
import { type OpenRecord, showChecks, summaryOf } from "./summary.ts";
import type { Stop } from "./trail.ts";

type View = BodyView | "Headers";

const TEXT_VIEWS: View[] = ["Page", "Source", "JSON"];
/** These show all of a body at once, and those all of it by other means. */
const [WHOLE_VIEWS, UNCUT_VIEWS]: View[][] = [
  ["Image", "Source", "JSON"],
  ["Play", "File"],
];

/** A page is parsed in one go on the main thread, so a long one is shown whole only on request. */
const FIRST_PART = 500_000;
const LARGEST_PART = 20_000_000;
/** A quick record replaces the last one with no flicker between. */
const PATIENCE = 200;
const END_FRAMES = 8;

const placeholder = (text: string) => element("p", "placeholder", visible(text));

async function openRecord(collection: Collection, row: number, signal: AbortSignal): Promise<OpenRecord> {
  const { store, reader } = collection;
  const bodyRow = await payloadRowOf(store, row);
  const description = await reader.run("describe", store.place(row), signal);
  const open = { collection, row, description, bodyRow, partner: partnerOf(store, row) };
  return { ...open, content: await contentOf(open, FIRST_PART, signal) };
}

function contentOf(
  { collection: { store, reader }, bodyRow }: OpenRecord,
  limit: number,
  signal: AbortSignal,
): Promise<Content> | undefined {
  if (bodyRow === undefined) return undefined;
  const method = store.answersOtherMethod.get(bodyRow) === ASKED.head ? "HEAD" : undefined;
  return reader.run("content", { place: store.place(bodyRow), limit, method }, signal);
}

/** Where the pane can lead. */
export interface Ways {
  goTo(row: number): void;
  /** To an address, as it was when the record in `row` was captured. */
  follow(address: string, row: number): void;
  /** The page has moved by itself, to a fragment or in one of its frames. */
  moveWithin(stop: Stop): void;
  leave(): void;
  toggleWide(): void;
}

/** The pane that shows one record. It is `aria-busy` until the record and its current view are there. */
export class Detail {
  readonly #pane = find("#detail");
  readonly #ways: Ways;
  readonly #back: HTMLElement;
  #shown?: OpenRecord;
  /** If what is shown lacks a record, how many rows there were to look among. */
  #lackedAmong?: number;
  #record = new AbortController();
  #view = new AbortController();
  /** The view that the user last asked for, which is kept from record to record where it applies. */
  #preferred?: View;
  #charset?: string;
  #place: PagePlace = {};

  constructor(ways: Ways) {
    this.#ways = ways;
    this.#back = button("back", "← Records", ways.leave);
  }

  /** Shows the record again if a scan has paired it since, or may have found what it lacked. */
  update(collection: Collection): void {
    const shown = this.#shown;
    if (shown?.collection !== collection) return;
    const { store, phase } = collection;
    const mayHaveMore = phase !== "scanning" && store.count > (this.#lackedAmong ?? Infinity);
    if (mayHaveMore || shown.partner !== partnerOf(store, shown.row))
      this.show(collection, { ...this.#place, row: shown.row, scroll: this.scroll });
  }

  /** How far the preview is scrolled. */
  get scroll(): number | undefined {
    return this.#pane.querySelector("iframe")?.contentWindow?.scrollY;
  }

  /** Blocks of text get their true height only when they come into sight, which moves the end. */
  async scrollToEnd(): Promise<void> {
    const panel = this.#pane.querySelector(".panel");
    for (let frame = 0; panel && frame < END_FRAMES; frame++) {
      panel.scrollTop = panel.scrollHeight;
      await new Promise(requestAnimationFrame);
    }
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

  async show(collection: Collection, { row, ...place }: Stop, takesFocus = false): Promise<void> {
    const signal = this.#abandon();
    const hadFocus = takesFocus || this.#pane.contains(document.activeElement);
    this.#place = place;
    const hasOffset = collection.store.place(row).length > 0;
    const waiting = hasOffset
      ? "Reading…"
      : "This record shares a compressed member, so the file is read from its start…";
    const timer = setTimeout(() => this.#pane.replaceChildren(this.#back, placeholder(waiting)), PATIENCE);
    this.#pane.ariaBusy = "true";
    try {
      const checks = element("div", "", element("p", "muted", "Checking digests…"));
      const open = await collection.first(async () => {
        const opened = await openRecord(collection, row, signal).finally(() => clearTimeout(timer));
        const drawn = this.#draw(opened, checks);
        if (hadFocus) this.focus();
        await drawn;
        return opened;
      });
      if (!signal.aborted) await showChecks(open, checks, signal);
    } catch (error) {
      if (signal.aborted) return;
      this.#pane.replaceChildren(this.#back, placeholder(`This record could not be read: ${messageOf(error)}.`));
      this.#pane.ariaBusy = "false";
    }
  }

  #abandon(): AbortSignal {
    this.#lackedAmong = this.#charset = undefined;
    this.#shown = undefined;
    this.#view.abort();
    this.#record.abort();
    this.#record = new AbortController();
    return this.#record.signal;
  }

  #draw(open: OpenRecord, checks: HTMLElement): Promise<void> {
    const { collection, bodyRow, content } = open;
    if (bodyRow === undefined) this.#lackedAmong = collection.store.count;
    this.#shown = open;
    const views: View[] = [...(content ? viewsFor(content) : []), "Headers"];
    const panel = Object.assign(element("div", "panel"), { role: "tabpanel", tabIndex: 0 });
    let current = views[0];
    const charsets = charsetMenu((charset) => {
      this.#charset = charset;
      choose(current);
    });
    const choose = (view: View) => {
      for (const [at, tab] of tabs.entries())
        Object.assign(tab, {
          role: "tab",
          ariaSelected: `${views[at] === view}`,
          tabIndex: views[at] === view ? 0 : -1,
        });
      current = view;
      charsets.hidden = !TEXT_VIEWS.includes(view);
      return this.#fill(panel, open, view);
    };
    const tabs = views.map((view) =>
      button("", view, () => {
        // Going back to a record's own best view lets the next record have its own too.
        this.#preferred = view === views[0] ? undefined : view;
        choose(view);
      }),
    );
    const canSave = bodyRow !== undefined && views.length > 1;
    const save = canSave && button("link", "Download body", () => downloadBody(open));
    const saveStored =
      canSave && Boolean(content?.fault) && button("link", "Download as stored", () => downloadBody(open, true));
    const widen = button("link widen", "", this.#ways.toggleWide);
    widen.append(element("span", "", "Whole window"), element("span", "", "Restore"));
    const strip = element(
      "div",
      "tabs",
      Object.assign(element("div", "", ...tabs), { role: "tablist" }),
      element("div", "tools", charsets, save, saveStored, widen),
    );
    this.#pane.replaceChildren(this.#back, summaryOf(open, checks, this.#ways), strip, panel);
    return choose(this.#preferred && views.includes(this.#preferred) ? this.#preferred : views[0]);
  }

  async #fill(panel: HTMLElement, open: OpenRecord, view: View, wantsAll = WHOLE_VIEWS.includes(view)): Promise<void> {
    this.#view.abort();
    this.#view = new AbortController();
    const { signal } = this.#view;
    this.#pane.ariaBusy = "true";
    panel.ariaLabel = view;
    const timer = setTimeout(() => signal.aborted || panel.replaceChildren(placeholder("Reading…")), PATIENCE);
    try {
      const made = view === "Headers" ? headers(open, signal) : this.#body(panel, open, view, wantsAll, signal);
      const { nodes, finish } = await made.finally(() => clearTimeout(timer));
      if (signal.aborted) return;
      const hadFocus = panel.contains(document.activeElement);
      panel.replaceChildren(...nodes);
      if (hadFocus) panel.focus();
      await finish?.();
    } catch (error) {
      if (!signal.aborted) panel.replaceChildren(placeholder(`This view failed: ${messageOf(error)}.`));
    }
    if (!signal.aborted) this.#pane.ariaBusy = "false";
  }

  async #body(
    panel: HTMLElement,
    open: OpenRecord,
    view: BodyView,
    wantsAll: boolean,
    signal: AbortSignal,
  ): Promise<Drawn> {
    if (wantsAll && open.content?.isCut && open.content.bytes.length < LARGEST_PART)
      open.content = await contentOf(open, LARGEST_PART, signal);
    const { content } = open;
    if (!content) return { nodes: [] };
    const notes: Node[] = [];
    if (content.fault)
      notes.push(element("p", "note warn", visible(`The body could not be decoded: ${content.fault}.`)));
    if (content.isCut && !UNCUT_VIEWS.includes(view)) {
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
    const { count } = open.collection.store;
    const drawn: Drawn = await BODY_VIEWS[view]({
      open,
      content,
      panel,
      signal,
      charset: this.#charset,
      place: this.#place,
      onMove: (place) => {
        this.#place = place;
        this.#ways.moveWithin({ row: open.row, ...place });
      },
      follow: (address) => this.#ways.follow(address, open.row),
      onMissing: () => {
        if (!signal.aborted) this.#lackedAmong = count;
      },
    });
    return { ...drawn, nodes: [...notes, ...drawn.nodes] };
  }
}

async function headers(open: OpenRecord, signal: AbortSignal): Promise<Drawn> {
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
  return { nodes: [element("div", "heads", ...sections)] };
}
