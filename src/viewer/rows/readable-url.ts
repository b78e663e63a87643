import { toUnicode } from "punycode/";

function decoded(escapes: string): string {
  try {
    return decodeURIComponent(escapes);
  } catch {
    return unescape(escapes);
  }
}

function unicodeLabel(label: string): string {
  try {
    return toUnicode(label);
  } catch {
    return label;
  }
}

/** A URL, or a part of one, as people type it: without percent-encoding or punycode. */
export function readableUrl(text: string): string {
  if (!text.includes("%") && !text.includes("xn--")) return text;
  return text
    .replace(/(%[\da-f]{2})+/gi, decoded)
    .replace(/\bxn--[a-z\d-]+/g, unicodeLabel)
    .normalize();
}
