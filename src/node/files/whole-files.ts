import { appendFileSync, existsSync, mkdirSync, openSync, rmSync } from "node:fs";
import { join } from "node:path";
import { concat, MiB } from "../../platform/bytes.ts";
import { addTo } from "../../platform/maps.ts";
import { syncAndClose } from "./create-file.ts";
import { draftPathFor, removeDeadDrafts } from "./ownership.ts";
import { existsError, publish, unfinishedFiles } from "./whole-file.ts";

/** Bytes that wait, among all the files, so that each is opened seldom and none stays open. */
const HELD_LIMIT = 8 * MiB;

/** As `writeWholeFile`, for any number of files in a folder, whose chunks come mixed. Gives their names. */
export async function writeWholeFiles(
  directory: string,
  chunks: AsyncIterable<{ name: string; bytes: Uint8Array }>,
  overwrite: boolean,
): Promise<string[]> {
  const drafts = new Map<string, string>();
  const held = new Map<string, Uint8Array[]>();
  let heldSize = 0;
  function flush(): void {
    for (const [draft, parts] of held) appendFileSync(draft, concat(parts));
    held.clear();
    heldSize = 0;
  }
  function draftFor(name: string): string {
    const path = join(directory, name);
    if (!overwrite && existsSync(path)) throw existsError(path);
    const draft = draftPathFor(path);
    drafts.set(name, draft);
    unfinishedFiles.add(draft);
    return draft;
  }

  mkdirSync(directory, { recursive: true });
  removeDeadDrafts(directory);
  try {
    for await (const { name, bytes } of chunks) {
      addTo(held, drafts.get(name) ?? draftFor(name), bytes);
      heldSize += bytes.length;
      if (heldSize >= HELD_LIMIT) flush();
    }
    flush();
    for (const [name, draft] of drafts) {
      await syncAndClose(openSync(draft, "a"));
      publish(draft, join(directory, name), overwrite);
    }
    return [...drafts.keys()];
  } finally {
    for (const draft of drafts.values()) {
      rmSync(draft, { force: true });
      unfinishedFiles.delete(draft);
    }
  }
}
