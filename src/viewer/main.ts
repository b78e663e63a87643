import { JobRunner } from "./job-runner.ts";
import { find } from "./ui/dom.ts";
import { listenToKeys } from "./ui/keyboard.ts";
import { keepTheme } from "./ui/theme.ts";
import { toast } from "./ui/toast.ts";
import { Workspace } from "./ui/workspace.ts";
import { messageOf } from "./worker/job.ts";
import type { Input } from "./worker/sources.ts";

const workspace = new Workspace();
listenToKeys(workspace);
keepTheme();

function openFiles(files: ArrayLike<File> = []): void {
  workspace.add(Array.from(files, (file) => ({ name: file.name, size: file.size, content: file })));
}

const picker = find<HTMLInputElement>("#picker");
find("#open").onclick = find("#choose").onclick = () => picker.click();
picker.onchange = () => {
  openFiles(picker.files ?? undefined);
  // Otherwise picking the same file again would be no change.
  picker.value = "";
};

addEventListener("dragover", (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  document.body.classList.remove("dragging");
  openFiles(event.dataTransfer.files);
});

find("#sample").onclick = () =>
  new JobRunner().runLast("sample", undefined, new AbortController().signal).then(
    (file) => openFiles([file]),
    (error) => toast(`The sample could not be made: ${messageOf(error)}.`, "bad"),
  );

// `warc-streams view` lists the files that it serves here.
const served: Pick<Input, "name" | "size">[] = JSON.parse(
  decodeURIComponent(find<HTMLMetaElement>("meta[name=files]").content) || "[]",
);
workspace.add(served.map((file, index) => ({ ...file, content: new URL(`files/${index}`, location.href).href })));
