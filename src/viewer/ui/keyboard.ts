import { find } from "./dom.ts";
import type { Workspace } from "./workspace.ts";

type Keys = Record<string, (() => void) | undefined>;

export function listenToKeys(workspace: Workspace): void {
  const { list, detail, filters } = workspace;
  const help = find<HTMLDialogElement>("#keys");
  const anywhere: Keys = {
    j: () => list.move(1),
    k: () => list.move(-1),
    w: () => workspace.toggleWide(),
    o: () => find("#picker").click(),
    "?": () => help.showModal(),
    "/"() {
      workspace.leaveRecord();
      filters.search.focus();
      filters.search.select();
    },
    Escape: () => workspace.leaveRecord(),
  };
  const onTabs: Keys = { ...anywhere, ArrowRight: () => detail.turn(1), ArrowLeft: () => detail.turn(-1) };
  const upAndDown: Keys = { ArrowDown: () => list.move(1), ArrowUp: () => list.move(-1) };
  const inList: Keys = {
    ...onTabs,
    ...upAndDown,
    PageDown: () => list.move(list.rowsInSight),
    PageUp: () => list.move(-list.rowsInSight),
    End: () => list.move(Infinity),
    Home: () => list.move(-Infinity),
    Enter: () => workspace.enterRecord(),
  };
  const toResults = () => {
    list.focus();
    list.move(-Infinity);
  };
  const inBox = (box: HTMLInputElement): Keys => ({
    // Elsewhere, these keys open suggestions or start the search.
    ArrowDown: box.list ? undefined : toResults,
    Enter: box === filters.search ? toResults : undefined,
    // Escape clears a box that has text in it.
    Escape: box.value ? undefined : anywhere.Escape,
  });

  function keysAt(target: Element): Keys {
    if (document.querySelector("dialog[open]")) return {};
    if (target instanceof HTMLInputElement) return inBox(target);
    if (target.matches("#list, body")) return inList;
    if (target.matches("select, iframe, audio, video")) return anywhere;
    if (target.matches(".panel")) return { ...onTabs, End: () => detail.scrollToEnd() };
    return { ...(target.matches("[role=tab]") ? onTabs : anywhere), ...upAndDown };
  }

  // After a choice with the mouse, the arrows should go through the records, not through the menu.
  let usesPointer = false;
  addEventListener("pointerdown", () => (usesPointer = true));
  addEventListener("keydown", () => (usesPointer = false));
  find(".filters").addEventListener(
    "change",
    ({ target }) => usesPointer && target instanceof HTMLSelectElement && list.focus(),
  );
  find("#show-keys").onclick = () => help.showModal();
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const act = keysAt(event.target as Element)[event.key];
    if (!act) return;
    event.preventDefault();
    act();
  });
}
