import type { Collection } from "./collection.ts";
import { JobRunner } from "./job-runner.ts";
import { Pace } from "./pace.ts";
import { isRevisit, payloadRowOf } from "./rows/links.ts";
import type { SearchUpdate } from "./worker/search.ts";

/** One search of the text of all the open files' pages. */
export class TextSearch {
  readonly text: string;
  /** By the key of an archive, the ordinals of the records that were found. */
  readonly found = new Map<string, Set<number>>();
  state: "searching" | "stopped" | "done" = "searching";
  /** From 0 to 1. */
  progress = 0;
  /** Pages that could not be decoded, revisits with no original, and files that could not be read to their end. */
  readonly unread = { pages: 0, revisits: 0, files: 0 };
  readonly #stop = new AbortController();

  /** `onChange` is told whether there are new results. */
  constructor(collection: Collection, text: string, onChange: (hasNews: boolean) => void) {
    this.text = text;
    this.#run(collection, onChange)
      .then(
        () => (this.state = "done"),
        () => (this.state = "stopped"),
      )
      .then(() => onChange(true));
  }

  stop(): void {
    this.#stop.abort();
  }

  #add(key: string, ordinal: number): void {
    this.found.set(key, (this.found.get(key) ?? new Set<number>()).add(ordinal));
  }

  async #run(collection: Collection, onChange: (hasNews: boolean) => void): Promise<void> {
    const { signal } = this.#stop;
    const inputs = collection.files.filter(({ refusal }) => !refusal).map(({ input }) => input);
    const total = inputs.reduce((sum, { size }) => sum + size, 0);
    const runner = new JobRunner();
    let before = 0;
    try {
      for (const input of inputs) {
        const take = ({ found, unread, losses, bytesRead }: SearchUpdate) => {
          for (const [key, ordinal] of found) this.#add(key, ordinal);
          this.unread.pages += unread;
          this.unread.files += losses.filter(({ range }) => !range).length;
          this.progress = (before + bytesRead) / total;
          onChange(found.length > 0);
        };
        await runner.run("search", { input, text: this.text }, signal, take).catch(() => {
          signal.throwIfAborted();
          this.unread.files++;
        });
        before += input.size;
      }
    } finally {
      runner.close();
    }
    await this.#addRevisits(collection, new Pace(signal));
  }

  async #addRevisits(collection: Collection, pace: Pace): Promise<void> {
    const { store } = collection;
    // Only rows tell which record a revisit stands for.
    while (collection.phase === "scanning")
      await new Promise((resolve) => setTimeout(resolve, 100)).then(() => pace.rest());
    for (let row = 0; row < store.count; row++) {
      if (row % 1024 === 0 && pace.isDue) await pace.rest();
      if (!isRevisit(store, row)) continue;
      const original = await payloadRowOf(store, row);
      const from = original === undefined ? undefined : store.place(original);
      if (!from) this.unread.revisits++;
      else if (this.found.get(from.archive.key)?.has(from.ordinal))
        this.#add(store.place(row).archive.key, store.place(row).ordinal);
    }
  }
}
