import type { Facet } from "../rows/batch.ts";
import { parseUrl } from "../rows/keys.ts";
import type { Query } from "../rows/selection.ts";
import type { RowStore } from "../rows/store.ts";
import type { Input } from "../worker/sources.ts";
import { find } from "./dom.ts";
import { visible } from "./format.ts";

const MENUS = ["type", "status", "mime"] as const;
/** Only a broken or hostile file has more labels than this. */
const MENU_LIMIT = 1000;
/** There may be as many hosts as records, so only some that fit what has been typed are suggested. */
const HOSTS_SUGGESTED = 100;

/** The search boxes and the menus. */
export class Filters {
  query: Query = { search: "" };
  readonly search = find<HTMLInputElement>("#search");
  readonly #text = find<HTMLInputElement>("#text");
  readonly #host = find<HTMLInputElement>("#host");
  readonly #file = find<HTMLSelectElement>("#file");
  readonly #menus = MENUS.map((facet) => ({ facet, menu: find<HTMLSelectElement>(`#${facet}`), taken: 0 }));
  readonly #onChange: () => void;
  readonly #onText: (text: string) => void;
  #searchedText = "";
  #hosts: string[] = [];

  /** `onText` is given what to search the pages for, or "" for nothing. */
  constructor(onChange: () => void, onText: (text: string) => void, onCleared: () => void) {
    this.#onChange = onChange;
    this.#onText = onText;
    this.search.oninput = () => this.#set({ ...this.query, search: this.search.value });
    // Reading every page is too much work to start at each key.
    this.#text.onkeydown = ({ key, isComposing }) => {
      if (key === "Enter" && !isComposing) this.#searchText(this.#text.value.trim().replace(/\s+/g, " "));
    };
    this.#text.oninput = () => this.#text.value || this.#searchText("");
    this.#host.onfocus = () => this.#suggestHosts();
    this.#host.oninput = () => this.#takeHost(false);
    this.#host.onchange = () => this.#takeHost(true);
    this.#file.onchange = () => this.#set({ ...this.query, file: this.#file.value || undefined });
    find("#clear").onclick = () => {
      this.#clear();
      onCleared();
    };
    for (const { facet, menu } of this.#menus)
      menu.onchange = () => this.#set({ ...this.query, [facet]: menu.selectedIndex ? menu.value : undefined });
  }

  /** Whether any is set, apart from the search of text. */
  get isActive(): boolean {
    const { search, ...facets } = this.query;
    return search.trim() !== "" || Object.values(facets).some((label) => label !== undefined);
  }

  toggle(facet: Facet, label: string): void {
    const wanted = this.query[facet] === label ? undefined : label;
    if (facet === "host") this.#host.value = wanted ?? "";
    this.#set({ ...this.query, [facet]: wanted });
  }

  reset(): void {
    for (const entry of this.#menus) entry.menu.length = 1;
    for (const entry of this.#menus) entry.taken = 0;
    this.#clear();
  }

  /** Adds the labels that are new, in order, without disturbing a menu that is open. */
  offer({ facets }: RowStore): void {
    this.#hosts = facets.host.labels;
    for (const entry of this.#menus) {
      const { facet, menu } = entry;
      for (const label of facets[facet].labels.slice(entry.taken, MENU_LIMIT)) {
        const next = Array.from(menu.options).find(({ value }, at) => at > 0 && value > label);
        menu.add(new Option(visible(label) || "none", label), next);
        entry.taken++;
      }
    }
  }

  offerFiles(inputs: Input[]): void {
    if (inputs.length < 2 || !inputs.some(({ id }) => id === this.query.file))
      this.query = { ...this.query, file: undefined };
    this.#file.replaceChildren(
      new Option("All files", ""),
      ...inputs.map(({ name, id }) => new Option(visible(name), id)),
    );
    this.#file.value = this.query.file ?? "";
    this.#file.hidden = inputs.length < 2;
  }

  #clear(): void {
    this.#host.value = this.#text.value = "";
    this.#searchText("");
    this.#set({ search: "" });
  }

  #searchText(text: string): void {
    if (!text && !this.#searchedText) return;
    this.#searchedText = text;
    this.#onText(text);
  }

  #suggestHosts(): void {
    const typed = this.#host.value.trim().toLowerCase();
    const fitting: string[] = [];
    for (const host of this.#hosts) if (host.includes(typed) && fitting.push(host) === HOSTS_SUGGESTED) break;
    find("#hosts").replaceChildren(...fitting.sort().map((host) => new Option(host)));
  }

  /** Half of a name filters nothing, until it is `final`. */
  #takeHost(isFinal: boolean): void {
    const typed = this.#host.value.trim().toLowerCase();
    const known = [typed, parseUrl(typed.includes("//") ? typed : `http://${typed}`)?.hostname].find(
      (one) => one && this.#hosts.includes(one),
    );
    const host = known ?? ((isFinal && typed) || undefined);
    this.#suggestHosts();
    if (host !== this.query.host) this.#set({ ...this.query, host });
  }

  #set(query: Query): void {
    this.query = query;
    if (this.search.value !== query.search) this.search.value = query.search;
    for (const { facet, menu } of this.#menus) {
      const index = Array.from(menu.options).findIndex(({ value }, at) => at > 0 && value === query[facet]);
      menu.selectedIndex = Math.max(index, 0);
    }
    this.#file.value = query.file ?? "";
    this.#onChange();
  }
}
