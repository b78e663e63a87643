import { readWarc } from "warc-streams";

const SHOWN = 1000;
const [input, status, list] = ["input", "p", "ol"].map((name) => document.querySelector(name));
let reading;

input.addEventListener("change", async () => {
  // The file before this one may still be being read.
  reading?.abort();
  reading = new AbortController();
  const { signal } = reading;
  list.replaceChildren();
  status.textContent = "";
  if (!input.files.length) return;
  let count = 0;
  try {
    for await (const record of readWarc(input.files[0], { signal })) {
      if (signal.aborted) return;
      if (++count > SHOWN) continue;
      const item = list.appendChild(document.createElement("li"));
      item.textContent = `${record.type} ${record.http?.status ?? ""} ${record.url ?? ""}`;
    }
    if (!signal.aborted) status.textContent = `${count} records`;
  } catch (error) {
    if (!signal.aborted) status.textContent = `${count} records, then: ${error.message}`;
  }
});
