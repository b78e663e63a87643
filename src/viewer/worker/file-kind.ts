import { filetypemime } from "magic-bytes.js";
import { isWacz } from "../../archive/wacz/index.ts";
import type { Input } from "./sources.ts";
import { accessTo, archivesIn } from "./sources.ts";

const KINDS: [RegExp, string][] = [
  [/pdf/, "a PDF"],
  [/^image/, "a picture"],
  [/^video/, "a video"],
  [/^audio/, "a sound file"],
  [/7z|rar/, "a 7z or RAR file"],
];

export async function openingOf(input: Input): Promise<Uint8Array> {
  for await (const chunk of accessTo(input).chunks(0, 512)) return chunk;
  return new Uint8Array();
}

export const notAnArchive = ({ name }: Input, kind?: string) =>
  `${name} is ${kind ? `${kind}, ` : ""}not a web archive`;

/** Why an input is not worth searching for records, if its first bytes show that. */
export async function refusalOf(input: Input, opening: Uint8Array): Promise<string | undefined> {
  if (!opening.length) return `${input.name} is empty`;
  if (await isWacz(opening)) {
    // One that is named so has a fault, which reading it will name.
    const isPlainZip =
      !/\.wacz$/i.test(input.name) && (await archivesIn(input).catch(({ code }) => code)) === "bad-wacz";
    return isPlainZip ? notAnArchive(input, "a ZIP file") : undefined;
  }
  const [type = ""] = filetypemime(opening);
  const kind = KINDS.find(([pattern]) => pattern.test(type))?.[1];
  return kind && notAnArchive(input, kind);
}
