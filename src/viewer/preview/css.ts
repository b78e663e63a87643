import { parseUrl } from "../rows/keys.ts";
import type { Scope } from "./scope.ts";

const ESCAPE = String.raw`\\(?:[\da-f]{1,6}[ \t\n]?|[^])`;
const quoted = (quote: string) => String.raw`${quote}(?:[^${quote}\\\n]+|${ESCAPE})*${quote}?`;
const STRING = `${quoted('"')}|${quoted("'")}`;
const NAME = String.raw`(?:[\w\x80-\uffff-]+|(?!\\\n)${ESCAPE})+`;
/** Comments, strings, and names with any "@" before and "(" after. Names may hide behind escapes, as in `u\72l(`. */
const TOKEN = new RegExp(String.raw`/\*[^]*?(?:\*/|$)|${STRING}|[@#]?${NAME}\(?|[();{]`, "gi");
const URL_ARGUMENT = new RegExp(String.raw`\s*(${STRING}|(?:[^)\\]+|${ESCAPE})*)\s*\)?`, "iy");
/** Functions that take a plain string as an address. */
const IMAGE_CHOICE = /^(?:(?:-webkit-)?image-set|image|src)\($/;
const NOTHING = "data:,";

function unescaped(text: string): string {
  if (!text.includes("\\")) return text;
  return text.replace(new RegExp(ESCAPE, "gi"), (sequence) => {
    const code = Number.parseInt(sequence.slice(1), 16);
    if (Number.isNaN(code)) return sequence === "\\\n" ? "" : sequence.slice(1);
    return String.fromCodePoint(code > 0 && code <= 0x10ffff ? code : 0xfffd);
  });
}

const addressIn = (argument: string) => unescaped(argument.trim().replace(/^["']|["']$/g, ""));

async function inlined(address: string, kind: "image" | "stylesheet", scope: Scope): Promise<string> {
  if (kind === "image" && /^#[\w.:-]+$/.test(address)) return `url("${address}")`;
  const url = address ? parseUrl(address, scope.base) : undefined;
  return `url("${(url && (await scope.dataUrl(url, kind))) ?? NOTHING}")`;
}

/** The same CSS, with every address in it replaced by a data URL from the archive, or by an empty one. */
export async function rewriteCss(source: string, scope: Scope): Promise<string> {
  const css = source.replace(/\r\n?|\f/g, "\n").replaceAll("\0", "\ufffd");
  const output: (string | Promise<string>)[] = [];
  let copied = 0;
  let position = 0;
  let atRule = "";
  /** Inside a choice of images, which gives way to its first. */
  let choice: { start: number; depth: number; address?: string } | undefined;

  const replace = (start: number, address: string) => {
    const kind = atRule === "@import" ? "stylesheet" : "image";
    // Without its address a namespace rule is ignored; with a wrong one, no selector would match.
    const replacement = atRule === "@namespace" ? Promise.resolve(" ") : inlined(address, kind, scope);
    // If the preview is abandoned, nothing waits for this any more.
    replacement.catch(() => {});
    output.push(css.slice(copied, start), replacement);
    copied = position;
    atRule = "";
  };
  const next = (pattern: RegExp) => {
    pattern.lastIndex = position;
    const match = pattern.exec(css);
    position = match ? pattern.lastIndex : css.length;
    return match;
  };

  for (let match = next(TOKEN), count = 0; match; match = next(TOKEN), count++) {
    if (count % 256 === 255 && scope.pace.isDue) await scope.pace.rest();
    const [token] = match;
    const isString = token[0] === '"' || token[0] === "'";
    if (token.startsWith("/*")) continue;
    const name = isString ? "" : unescaped(token).toLowerCase();
    const address = isString ? token : name === "url(" ? next(URL_ARGUMENT)?.[1] : undefined;
    if (choice) {
      if (address !== undefined) choice.address ??= addressIn(address);
      else choice.depth += Number(token.endsWith("(")) - Number(token === ")");
      if (choice.depth > 0) continue;
      replace(choice.start, choice.address ?? "");
      choice = undefined;
    } else if (IMAGE_CHOICE.test(name)) choice = { start: match.index, depth: 1 };
    else if (name[0] === "@" || token === ";" || token === "{") atRule = name;
    else if (address !== undefined && (!isString || atRule === "@import")) replace(match.index, addressIn(address));
  }
  output.push(css.slice(copied, choice?.start));
  return (await Promise.all(output)).join("");
}
