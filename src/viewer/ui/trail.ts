import type { PagePlace } from "../preview/frame.ts";

/** A record that is shown, and the place in its page. */
export interface Stop extends PagePlace {
  row: number;
}

interface Entry {
  id: number;
  stop?: Stop;
}

/** The records that were opened, as entries of the browser's history, so that Back and Forward go through them. */
export class Trail {
  #entry: Entry = { id: Math.random() };
  /** How far each entry's page was scrolled when it was left. Other entries are from before a reload or a restart. */
  readonly #scrolls = new Map<number, number | undefined>();
  readonly #scrollNow: () => number | undefined;

  /** `onArrive` gets no stop for the list. */
  constructor(onArrive: (stop: Stop | undefined) => void, scrollNow: () => number | undefined) {
    this.#scrollNow = scrollNow;
    addEventListener("popstate", ({ state }) => {
      this.#go(this.#scrolls.has(state?.id) ? state : { id: Math.random() });
      const { id, stop } = this.#entry;
      onArrive(stop && { ...stop, scroll: this.#scrolls.get(id) });
    });
  }

  /** Rows mean nothing once all files have been closed. */
  restart(): void {
    this.#scrolls.clear();
    this.#entry = { id: Math.random() };
  }

  /** Keys go through rows too fast for each to be an entry, so theirs is only `isPassing`. */
  visit(stop: Stop, isPassing = false): void {
    const { id, stop: present } = this.#entry;
    if (present && (isPassing || JSON.stringify(stop) === JSON.stringify(present))) this.#entry = { id, stop };
    else this.#push(stop);
  }

  /** Makes the list the present entry. */
  leave(): void {
    if (this.#entry.stop) this.#push(undefined);
  }

  #go(entry: Entry): void {
    this.#scrolls.set(this.#entry.id, this.#scrollNow());
    this.#entry = entry;
  }

  #push(stop: Stop | undefined): void {
    history.replaceState(this.#entry, "");
    this.#go({ id: Math.random(), stop });
    history.pushState(this.#entry, "");
  }
}
