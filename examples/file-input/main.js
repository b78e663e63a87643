import { readWarc } from "warc-streams";

const SHOWN = 1000;
const [input, status, list] = ["input", "p", "ol"].map((name) => document.querySelector(name));

input.addEventListener("change", async () => {
  list.replaceChildren();
  let count = 0;
  try {
    for await (const record of readWarc(input.files[0])) {
      if (++count > SHOWN) continue;
      const item = list.appendChild(document.createElement("li"));
      item.textContent = `${record.type} ${record.http?.status ?? ""} ${record.url ?? ""}`;
    }
    status.textContent = `${count} records`;
  } catch (error) {
    status.textContent = `${count} records, then: ${error.message}`;
  }
});
