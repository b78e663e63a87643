// Text, JSON and hex. Each is a generator of blocks, which the browser lays out only when they come into sight.
import { Pace } from "../pace.ts";
import { element } from "./dom.ts";

const BLOCK_SIZE = 6000;
const HEX_LINES = 64;
const JSON_LINES = 100;
const DEEPEST_INDENT = 40;
/** Colours take an element for each token, which is too much memory beyond this many characters. */
const COLOURED = 500_000;

/** All the blocks go into the page, a few at a time, so that its end can be reached and the browser can search it. */
export function textBox(blocks: Iterator<HTMLElement>, signal: AbortSignal, kind = ""): HTMLElement {
  const box = element("div", `text ${kind}`);
  const pace = new Pace(signal);
  async function fill() {
    box.ariaBusy = "true";
    for (let next = blocks.next(); !next.done; next = blocks.next()) {
      box.append(next.value);
      if (pace.isDue) await pace.rest();
    }
    box.ariaBusy = "false";
  }
  // It fails only when the view has been left.
  fill().catch(() => {});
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
  let plain = "";
  let depth = 0;
  let lines = 0;
  let startsLine = false;
  function add(...parts: HTMLElement[]): HTMLElement {
    block.append(plain, ...parts);
    plain = "";
    return block;
  }
  for (const { 0: token, 1: key, index } of text.matchAll(
    /"(?:[^"\\]+|\\.)*"?(\s*:)?|\{\s*\}|\[\s*\]|[{}[\],]|[^\s"{}[\],]+/gs,
  )) {
    const closes = token === "}" || token === "]";
    if (closes) depth = Math.max(depth - 1, 0);
    if (closes || (startsLine && token !== ",")) {
      if (++lines % JSON_LINES) plain += "\n";
      else {
        yield add();
        block = element("pre");
      }
      plain += "  ".repeat(Math.min(depth, DEEPEST_INDENT));
    }
    if (token === "{" || token === "[") depth++;
    const shown = key ? token.slice(0, -key.length) : token;
    if (/^[{}[\],]/.test(token)) plain += token.replace(/\s/g, "");
    else if (index > COLOURED) plain += shown;
    else add(element("span", key ? "json-key" : token[0] === '"' ? "json-string" : "json-literal", shown));
    if (key) plain += ": ";
    startsLine = !key;
  }
  yield add();
}

export function* hexBlocks(bytes: Uint8Array, perLine: number): Generator<HTMLElement> {
  const hex = (value: number, digits: number) => value.toString(16).padStart(digits, "0");
  for (let start = 0; start < bytes.length; start += perLine * HEX_LINES) {
    let text = "";
    for (let at = start; at < Math.min(start + perLine * HEX_LINES, bytes.length); at += perLine) {
      const line = Array.from(bytes.subarray(at, at + perLine));
      const digits = line.map((byte) => hex(byte, 2)).join(" ");
      const characters = line.map((byte) => (byte >= 32 && byte < 127 ? String.fromCharCode(byte) : "·")).join("");
      text += `${hex(at, 6)}  ${digits.padEnd(perLine * 3)} ${characters}\n`;
    }
    yield element("pre", "", text);
  }
}
