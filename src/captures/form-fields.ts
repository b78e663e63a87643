// The named values in a query, a form or JSON. All text here has a character for each byte, so that places are exact.

/** One value, and where it lies. */
export interface FormField {
  /** Its name; in JSON, the member names and array indexes that lead to it. */
  readonly path: readonly (string | number)[];
  /** The value as it is spelled: a JSON string has its quotes, and an empty JSON array or object counts as a value. */
  readonly value: string;
  readonly start: number;
}

export type BodyFormat = "form" | "multipart" | "json";

/** JSON that is nested deeper is treated as plain bytes. */
const DEPTH_LIMIT = 256;

export function boundaryOf(contentType: string): string | undefined {
  return /^multipart\/.*boundary="?([^";]+)/i.exec(contentType)?.[1];
}

export function queryFields(query: string, offset = 0): FormField[] {
  return Array.from(query.matchAll(/(?=[^&])([^&=]*)=?([^&]*)/g), ({ 0: whole, 1: name, 2: value, index }) => ({
    path: [unescape(name.replaceAll("+", " "))],
    value,
    start: offset + index + whole.length - value.length,
  }));
}

export function multipartFields(body: string, boundary: string): FormField[] {
  const fields: FormField[] = [];
  let at = 0;
  for (const part of body.split(`--${boundary}`)) {
    const start = part.indexOf("\r\n\r\n") + 4;
    const name = start < 4 ? undefined : /[; ]name="?([^";\r]*)/i.exec(part.slice(0, start))?.[1];
    if (name !== undefined)
      fields.push({
        path: [name],
        value: part.slice(start, part.endsWith("\r\n") ? -2 : undefined),
        start: at + start,
      });
    at += part.length + boundary.length + 2;
  }
  return fields;
}

/** Where the JSON string that opens at `start` ends. A regular expression would overflow the stack on a long one. */
function stringEnd(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let slashes = 0;
    while (text[at - 1 - slashes] === "\\") slashes++;
    if (slashes % 2 === 0) return at + 1;
  }
  return text.length;
}

/** The text of a JSON string. Any other token stays as it is. */
export function jsonString(token: string): string {
  try {
    return token[0] === '"' ? JSON.parse(token) : token;
  } catch {
    return token;
  }
}

/**
 * It walks the text, since parsing would reorder numeric names and round large numbers. JSON that is cut at its end, or
 * before a member's name, gives what it has.
 */
export function jsonFields(text: string): FormField[] | undefined {
  const fields: FormField[] = [];
  const path: (string | number)[] = [];
  const tokens = /\[\s*\]|\{\s*\}|[[\]{},"]|[^\s,:[\]{}"]+/g;
  const colon = /\s*:/y;
  for (let match = tokens.exec(text); match; match = tokens.exec(text)) {
    const { index: start } = match;
    if (match[0] === '"') tokens.lastIndex = stringEnd(text, start);
    const token = text.slice(start, tokens.lastIndex);
    const last = path.length - 1;
    colon.lastIndex = tokens.lastIndex;
    if (token === "[" || token === "{") {
      if (path.push(token === "[" ? 0 : "") > DEPTH_LIMIT) return undefined;
    } else if (token === "]" || token === "}") path.pop();
    else if (token === ",") {
      if (typeof path[last] === "number") path[last]++;
    } else if (colon.test(text)) path[Math.max(last, 0)] = jsonString(token);
    else fields.push({ path: [...path], value: token, start });
  }
  return fields;
}

/** Undefined for a body that has no fields. Clients often mislabel JSON and forms, so the bytes have a say. */
export function formatOf(body: string, contentType: string): BodyFormat | undefined {
  if (boundaryOf(contentType)) return "multipart";
  // Some APIs put a prefix before their JSON, so that it cannot be run as a script.
  if (/^(\xef\xbb\xbf|\)\]\}'?,?|while ?\(1\);|for ?\(;;\);)?\s*[[{]/.test(body)) return "json";
  const isForm =
    /x-www-form-urlencoded/i.test(contentType) ||
    (/^(text\/plain|$)/i.test(contentType) && /^[\w.%[\]-]+=[^\r\n]*\r?\n?$/.test(body));
  return isForm ? "form" : undefined;
}

export function bodyFields(
  body: string,
  contentType: string,
  format = formatOf(body, contentType),
): FormField[] | undefined {
  if (format === "multipart") return multipartFields(body, boundaryOf(contentType) as string);
  return format === "json" ? jsonFields(body) : format && queryFields(body);
}

/** The last name in a field's path. */
export function nameOfField({ path }: FormField): string {
  return (path.findLast((step) => typeof step === "string") as string | undefined) ?? "";
}

/** Names, as text or as patterns. */
export type NamePatterns = readonly (string | RegExp)[];

export function matchesName(patterns: NamePatterns, name: string): boolean {
  return patterns.some((pattern) =>
    typeof pattern === "string" ? pattern.toLowerCase() === name.toLowerCase() : name.search(pattern) >= 0,
  );
}
