import { createReadStream } from "node:fs";
import { uncompressed } from "../archive/cdx/read.ts";
import { quote } from "../io/errors.ts";
import { lineBatches } from "../io/sources/lines.ts";
import { isWebAddress } from "../io/sources/under-base.ts";
import { urlSource } from "../io/sources/url-source.ts";
import { UsageError } from "./command.ts";
import { say } from "./terminal.ts";

/** A line of a list, without the space round it. */
export interface ListLine {
  text: string;
  /** The file and the line's number, for messages. */
  place: string;
}

/** The lines of a list as people save it: gzipped or not, with any line endings and a BOM, less blanks and comments. */
export async function* listLines(name: string): AsyncGenerator<ListLine> {
  let number = 0;
  for await (const batch of lineBatches(uncompressed(await chunksAt(name)))) {
    for (const line of batch.flatMap((one) => one.split("\r"))) {
      const [text, place] = [line.trim(), `${name}, line ${++number}`];
      if (text.startsWith("#") && !text.includes("\0")) continue;
      if (/[\0\ufffd]/.test(text)) throw new UsageError(`${place}: this is not UTF-8 text; save the list as UTF-8`);
      if (text) yield { text, place };
    }
  }
}

async function chunksAt(name: string): Promise<AsyncIterable<Uint8Array>> {
  if (name === "-") return process.stdin;
  return isWebAddress(name) ? urlSource(new URL(name)).chunks(0) : createReadStream(name);
}

export const unquoted = (text: string) => text.replace(/^(["'])(.*)\1[,;]*$/, "$2").trim();

export function sayTitle({ text, place }: ListLine): void {
  say(`${place}: taking ${quote(text)} for a title`);
}
