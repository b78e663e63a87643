import { find } from "./dom.ts";
import type { Workspace } from "./workspace.ts";

type Keys = Record<string, (() => void) | undefined>;

export function listenToKeys(workspace: Workspace): void {
  const { list, detail, filters } = workspace;
  const help = find<HTMLDialogElement>("#keys");
  const anywhere: Keys = {
    j: () => list.move(1),
    k: () => list.move(-1),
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
  const inList: Keys = {
    ...onTabs,
    ArrowDown: () => list.move(1),
    ArrowUp: () => list.move(-1),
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
  // Escape clears a search box that has text in it.
  const inSearch = (): Keys => ({
    ArrowDown: toResults,
    Enter: toResults,
    Escape: filters.search.value ? undefined : anywhere.Escape,
  });

  function keysAt(target: Element): Keys {
    if (help.open || target.matches("select")) return {};
    if (target === filters.search) return inSearch();
    if (target.matches("#list, body")) return inList;
    return target.matches("[role=tab], .panel") ? onTabs : anywhere;
  }

  find("#show-keys").onclick = () => help.showModal();
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const act = keysAt(event.target as Element)[event.key];
    if (!act) return;
    event.preventDefault();
    act();
  });
}
