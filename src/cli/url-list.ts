import { shownUrl } from "../captures/secrets/redactor.ts";
import { quote } from "../io/errors.ts";
import { PackedQueue } from "../node/crawl/packed-queue.ts";
import { UsageError } from "./command.ts";
import { listLines, sayTitle, unquoted } from "./list-file.ts";

const isUrl = (text: string) => /^https?:\/\/\S+$/i.test(text) && URL.canParse(text);
const looksLikeAddress = (text: string) => /:\/\/|^(localhost|[\w-]+(\.[\w-]+)+)(:\d+)?([/?]|$)/i.test(text);

function fault(text: string): string {
  const shown = quote(shownUrl(text));
  if (/^https?:\/\/.*\s/i.test(text)) return `${shown} has a space in it; give one URL a line, with %20 for a space`;
  return looksLikeAddress(text) && !text.includes("://")
    ? `${shown} lacks http:// or https://`
    : `${shown} is not an http or https URL`;
}

export function checkUrl(text: string): string {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) throw new UsageError(fault(text));
  return text;
}

/** The URLs of a list, one a line. Blank lines, comments after `#`, quotes and a title are passed over. */
async function readUrlList(name: string, urls: PackedQueue<string>): Promise<void> {
  const before = urls.size;
  let columns: string | undefined;
  for await (const listed of listLines(name)) {
    const refuse = (reason: string) => new UsageError(`${listed.place}: ${reason}`);
    const line = unquoted(listed.text.replace(/\s#.*/s, "").trim());
    if (/^[,;]*$/.test(line)) continue;
    if (isUrl(line)) {
      if ((columns && line.includes(columns)) || /["]|[,;]https?:\/\//i.test(line.split("?")[0]))
        throw refuse("it seems to have several columns; give one URL a line");
      urls.add(line);
    } else if (urls.size > before || looksLikeAddress(line)) throw refuse(fault(line));
    else {
      columns = /[,;](?! )/.exec(line)?.[0];
      sayTitle(listed);
    }
  }
  if (urls.size === before) throw new UsageError(`${name} has no URL in it`);
}

/** The URLs on the command line, and those in the lists. */
export async function gatherUrls(given: string[], lists: string[] = []): Promise<PackedQueue<string>> {
  const urls = new PackedQueue<string>();
  for (const url of given) urls.add(checkUrl(url));
  for (const list of lists) await readUrlList(list, urls);
  return urls;
}
