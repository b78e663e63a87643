import type { Content } from "./worker/records.ts";

const CHARSET = /(?:charset|encoding)\s*(?:=\s*["']?|")([\w-]+)/i;

/** `body.text()` needs the whole body; this takes the start of one. */
export function textOf({ bytes, contentType = "" }: Pick<Content, "bytes" | "contentType">): string {
  const start = String.fromCharCode(...bytes.subarray(0, 1024));
  const marked = { "\xff\xfe": "utf-16le", "\xfe\xff": "utf-16be", "\xef\xbb": "utf-8" }[start.slice(0, 2)];
  const declaration =
    /html|xml|css/i.test(contentType) && /(?:<meta\s[^>]*charset|<\?xml\s|@charset)[^>;]*/i.exec(start);
  // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
  const declared = declaration ? CHARSET.exec(declaration[0])?.[1].replace(/^utf-16.*/i, "utf-8") : undefined;
  try {
    return new TextDecoder(marked ?? CHARSET.exec(contentType)?.[1] ?? declared).decode(bytes);
  } catch {
    return new TextDecoder().decode(bytes);
  }
}
