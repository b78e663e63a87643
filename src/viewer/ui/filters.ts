import type { Facet } from "../rows/batch.ts";
import type { Query } from "../rows/selection.ts";
import type { RowStore } from "../rows/store.ts";
import { find } from "./dom.ts";
import { visible } from "./format.ts";

const MENUS = ["type", "status", "mime"] as const;
/** Only a broken or hostile file has more labels than this. */
const MENU_LIMIT = 1000;

/** The search box and the menus. */
export class Filters {
  query: Query = { search: "" };
  readonly search = find<HTMLInputElement>("#search");
  readonly #host = find("#host");
  readonly #menus = MENUS.map((facet) => ({ facet, menu: find<HTMLSelectElement>(`#${facet}`), taken: 0 }));
  readonly #onChange: () => void;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
    this.search.oninput = () => this.#set({ ...this.query, search: this.search.value });
    this.#host.onclick = () => this.#set({ ...this.query, host: undefined });
    find("#clear").onclick = () => this.#set({ search: "" });
    for (const { facet, menu } of this.#menus)
      menu.onchange = () => this.#set({ ...this.query, [facet]: menu.selectedIndex ? menu.value : undefined });
  }

  get isActive(): boolean {
    const { search, ...facets } = this.query;
    return search.trim() !== "" || Object.values(facets).some((label) => label !== undefined);
  }

  toggle(facet: Facet, label: string): void {
    this.#set({ ...this.query, [facet]: this.query[facet] === label ? undefined : label });
  }

  reset(): void {
    for (const entry of this.#menus) entry.menu.length = 1;
    for (const entry of this.#menus) entry.taken = 0;
    this.#set({ search: "" });
  }

  /** Adds the labels that are new, in order, without disturbing a menu that is open. */
  offer({ facets }: RowStore): void {
    for (const entry of this.#menus) {
      const { facet, menu } = entry;
      for (const label of facets[facet].labels.slice(entry.taken, MENU_LIMIT)) {
        const next = Array.from(menu.options).find(({ value }, at) => at > 0 && value > label);
        menu.add(new Option(visible(label) || "none", label), next);
        entry.taken++;
      }
    }
  }

  #set(query: Query): void {
    this.query = query;
    if (this.search.value !== query.search) this.search.value = query.search;
    for (const { facet, menu } of this.#menus) {
      const index = Array.from(menu.options).findIndex(({ value }, at) => at > 0 && value === query[facet]);
      menu.selectedIndex = Math.max(index, 0);
    }
    this.#host.hidden = query.host === undefined;
    this.#host.textContent = `${query.host || "No host"} ×`;
    this.#onChange();
  }
}
