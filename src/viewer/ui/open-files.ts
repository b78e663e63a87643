import type { Collection, OpenFile } from "../collection.ts";
import { button, element, find } from "./dom.ts";
import { counted, formatSize, visible } from "./format.ts";

/** The button that names the open files, and the dialog in which they are closed. */
export function drawOpenFiles({ files }: Collection, onClose: (files: OpenFile[]) => void): void {
  const dialog = find<HTMLDialogElement>("#open-files");
  const name = files.length === 1 ? visible(files[0].input.name) : counted(files.length, "file");
  const size = files.reduce((sum, { input }) => sum + input.size, 0);
  document.title = files.length ? `${name} – WARC viewer` : "WARC viewer";
  find("#open").textContent = files.length ? "Add files…" : "Open files…";

  function line(file: OpenFile): HTMLElement {
    const close = button("", "Close", () => onClose([file]));
    close.ariaLabel = `Close ${visible(file.input.name)}`;
    const facts = `${formatSize(file.input.size)}, ${counted(file.records, "record")}${file.isListed || file.refusal ? "" : ", not all listed"}`;
    return element("li", "", element("span", "", visible(file.input.name), element("small", "muted", facts)), close);
  }
  const fill = () => find("#open-files ul").replaceChildren(...files.map(line));
  Object.assign(find("#files"), {
    hidden: !files.length,
    textContent: `${name} · ${formatSize(size)}`,
    onclick() {
      fill();
      dialog.showModal();
    },
  });
  find("#close-all").onclick = () => onClose([...files]);
  if (!files.length) dialog.close();
  else if (dialog.open) fill();
}
