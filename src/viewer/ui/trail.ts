/** A record that is shown, and the place in its page. */
export interface Stop {
  row: number;
  fragment?: string;
}

interface Entry {
  /** Rows mean nothing after a reload, or once all files have been closed. */
  trail: string;
  stop?: Stop;
}

/** The records that were opened, as entries of the browser's history, so that Back and Forward go through them. */
export class Trail {
  #entry: Entry = { trail: "" };

  /** `onArrive` gets no stop for the list. */
  constructor(onArrive: (stop: Stop | undefined) => void) {
    this.restart();
    addEventListener("popstate", ({ state }) => {
      this.#entry = state?.trail === this.#entry.trail ? state : { trail: this.#entry.trail };
      onArrive(this.#entry.stop);
    });
  }

  restart(): void {
    this.#entry = { trail: `${Math.random()}` };
  }

  /** Keys go through rows too fast for each to be an entry, so theirs is only `isPassing`. */
  visit(stop: Stop, isPassing = false): void {
    const { trail, stop: present } = this.#entry;
    if (present && (isPassing || (stop.row === present.row && stop.fragment === present.fragment)))
      this.#entry = { trail, stop };
    else this.#push({ trail, stop });
  }

  /** Makes the list the present entry. */
  leave(): void {
    if (this.#entry.stop) this.#push({ trail: this.#entry.trail });
  }

  #push(entry: Entry): void {
    history.replaceState(this.#entry, "");
    this.#entry = entry;
    history.pushState(entry, "");
  }
}
