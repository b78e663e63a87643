import { MiB, utf8 } from "../../platform/bytes.ts";
import { WarcError } from "../errors.ts";

const LINE_LIMIT = 16 * MiB;

/** The lines of UTF-8 text, in batches, without their LF or CRLF. */
export async function* lineBatches(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string[]> {
  const decoder = new TextDecoder();
  let rest = "";
  for await (const chunk of chunks) {
    const text = decoder.decode(chunk, { stream: true });
    const lines = text.split("\n");
    lines[0] = rest + lines[0];
    const hasReturns = rest.endsWith("\r") || text.includes("\r");
    rest = lines.pop() as string;
    if (rest.length > LINE_LIMIT) throw new WarcError("limit", `a line is longer than ${LINE_LIMIT} characters`);
    if (lines.length) yield hasReturns ? lines.map((line) => (line.endsWith("\r") ? line.slice(0, -1) : line)) : lines;
  }
  if (rest) yield [rest];
}

export function joinLines(lines: string[]): string {
  return lines.length ? `${lines.join("\n")}\n` : "";
}

export async function* encodeLines(batches: AsyncIterable<string[]>): AsyncGenerator<Uint8Array> {
  for await (const lines of batches) yield utf8(joinLines(lines));
}
