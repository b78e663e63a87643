// Text, JSON and hex. Each is a generator of blocks, and a block is made only when the reader nears it.
import { element } from "./dom.ts";

const BLOCK_SIZE = 6000;
const HEX_LINES = 64;
const JSON_LINES = 100;
const DEEPEST_INDENT = 40;

export function lazyBlocks(blocks: Iterator<HTMLElement>, scroller: HTMLElement, signal: AbortSignal, kind = "") {
  const end = element("pre");
  const box = element("div", `text ${kind}`, end);
  const more = () => {
    const { value: block } = blocks.next();
    observer.disconnect();
    if (!block) return;
    end.before(block);
    // Observing anew reports whether the end is still near.
    observer.observe(end);
  };
  const observer = new IntersectionObserver((entries) => entries.at(-1)?.isIntersecting && more(), {
    root: scroller,
    rootMargin: "1500px",
  });
  signal.addEventListener("abort", () => observer.disconnect());
  more();
  return box;
}

export function* sourceBlocks(text: string): Generator<HTMLElement> {
  for (let start = 0; start < text.length; ) {
    const piece = text.slice(start, start + BLOCK_SIZE);
    const isLast = start + BLOCK_SIZE >= text.length;
    const block = isLast ? piece : piece.slice(0, piece.lastIndexOf("\n") + 1) || piece.replace(/[\ud800-\udbff]$/, "");
    yield element("pre", "", block);
    start += block.length;
  }
}

/** Lays the tokens out as they stand. Parsing would round long numbers, drop repeated keys and refuse a cut body. */
export function* jsonBlocks(text: string): Generator<HTMLElement> {
  let block = element("pre");
  let depth = 0;
  let lines = 0;
  let startsLine = false;
  for (const [token, key] of text.matchAll(/"(?:[^"\\]+|\\.)*"?(\s*:)?|\{\s*\}|\[\s*\]|[{}[\],]|[^\s"{}[\],]+/gs)) {
    const closes = token === "}" || token === "]";
    if (closes) depth = Math.max(depth - 1, 0);
    if (closes || (startsLine && token !== ",")) {
      if (++lines % JSON_LINES) block.append("\n");
      else {
        yield block;
        block = element("pre");
      }
      block.append("  ".repeat(Math.min(depth, DEEPEST_INDENT)));
    }
    const opens = token === "{" || token === "[";
    if (opens) depth++;
    if (key) block.append(element("span", "json-key", token.slice(0, -key.length)), ": ");
    else if (/^[{}[\],]/.test(token)) block.append(token.replace(/\s/g, ""));
    else block.append(element("span", token[0] === '"' ? "json-string" : "json-literal", token));
    startsLine = !key;
  }
  yield block;
}

export function* hexBlocks(bytes: Uint8Array, perLine: number): Generator<HTMLElement> {
  const hex = (value: number, digits: number) => value.toString(16).padStart(digits, "0");
  for (let start = 0; start < bytes.length; start += perLine * HEX_LINES) {
    const block = element("pre");
    for (let at = start; at < Math.min(start + perLine * HEX_LINES, bytes.length); at += perLine) {
      const line = Array.from(bytes.subarray(at, at + perLine));
      const digits = line.map((byte) => hex(byte, 2)).join(" ");
      const characters = line.map((byte) => (byte >= 32 && byte < 127 ? String.fromCharCode(byte) : "·")).join("");
      block.append(element("span", "muted", hex(at, 6)), `  ${digits.padEnd(perLine * 3)} ${characters}\n`);
    }
    yield block;
  }
}
