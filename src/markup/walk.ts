import { decodeHTML, decodeHTMLAttribute, decodeXML } from "entities/decode";
import { Tokenizer } from "htmlparser2";
import { ignore } from "../io/async/iterate.ts";

/** What a reader of markup wants to be told. Names are in lower case, and entities are decoded. */
export interface MarkupEvents {
  /** Whether the attributes of that element are needed. Leaving the rest alone saves much time. */
  wantsAttribute?(tag: string, name: string): boolean;
  onOpen?(tag: string, attributes: Map<string, string> | undefined, isSelfClosing: boolean): void;
  onClose?(tag: string): void;
  /** Whether text is needed just now. Default: always. */
  wantsText?(): boolean;
  onText?(text: string): void;
  /** CDATA sections are text, as they always are in XML. */
  hasCdata?: boolean;
  /** From `plainMarkupWithout`: what need not be told while no text is wanted. */
  skips?: RegExp;
  /** The address of a plain `<a>`, which `skips` passes over too. */
  onAnchor?(href: string): void;
}

/** In these, `&` is just a character. */
const RAW_TEXT = /^(script|style|xmp)$/;

/** In HTML, what follows their start tag is not markup. */
const TEXT_HOLDERS = new Set("script style xmp title textarea iframe noembed noframes plaintext".split(" "));

/**
 * Matches a stretch of text and of tags in their plainest form, up to an element or attribute of interest. Each is given
 * as a pattern. To pass over the rest like this is several times as quick as to tokenize it. If the stretch ends at an
 * `<a>` that is plain but for an `href` with no entity, that is matched too, and its address is captured.
 */
export function plainMarkupWithout(elements: string, attributes: string): RegExp {
  const attribute = String.raw`[ \n]+(?!${attributes})[a-z-]+="[^"]*"`;
  const startTag = String.raw`(?!(?:${[...TEXT_HOLDERS].join("|")}|${elements})\b)[a-z][a-z\d]*(?:${attribute}){0,99} ?/?`;
  const anchor = `<a(?:${attribute}){0,99} href="([^"&]*)"(?:${attribute}){0,99}>`;
  // The limits bound the memory that matching takes.
  return new RegExp(String.raw`[^<]*(?:<(?:/[a-z][a-z\d]*|${startTag})>[^<]*){0,999}(?:${anchor})?`, "y");
}

/** Names of up to six letters, by those letters at five bits each. */
const shortNames = new Map<number, string>();
const SHORT_NAMES_KEPT = 4096;

/** Most names are short and recur. Giving the same string each time makes them quick to compare and to look up. */
function lowerCaseName(source: string, start: number, end: number): string {
  let key = end - start <= 6 ? 0 : -1;
  for (let at = start; at < end && key >= 0; at++) {
    const letter = (source.charCodeAt(at) | 0x20) - 0x60;
    key = letter >= 1 && letter <= 26 ? (key << 5) | letter : -1;
  }
  const known = shortNames.get(key);
  if (known) return known;
  const name = source.slice(start, end).toLowerCase();
  // As the name of a property, it becomes the very string that the program's own text has.
  if (key > 0 && shortNames.size < SHORT_NAMES_KEPT) shortNames.set(key, Object.keys({ [name]: 0 })[0]);
  return name;
}

/** Walks HTML or XML. The tokenizer keeps no stack of open elements, so any markup takes linear time. */
export function walkMarkup(source: string, events: MarkupEvents, xmlMode = false): void {
  const { skips, wantsAttribute, onOpen = ignore, onClose = ignore, onText = ignore, wantsText = () => true } = events;
  /** The element whose start tag was the last tag. */
  let tag = "";
  let attributes: Map<string, string> | undefined;
  /** Empty for one that is not wanted. */
  let attribute = "";
  let value = "";
  /** Whether the tokenizer has just ended a tag, and expects markup. */
  let isAfterTag = true;
  /** The tokenizer's positions do not count what it was never given. */
  let skipped = 0;
  const nameAt = (start: number, end: number) => lowerCaseName(source, start + skipped, end + skipped);
  const textAt = (start: number, end: number) => source.slice(start + skipped, end + skipped);
  // Left to itself, the tokenizer would stop at each character of every text and value to look for an entity.
  const tokenizer = new Tokenizer(
    { xmlMode, decodeEntities: false },
    {
      onopentagname(start, end) {
        tag = nameAt(start, end);
        attributes = undefined;
      },
      onopentagend() {
        isAfterTag = skips !== undefined && !TEXT_HOLDERS.has(tag);
        onOpen(tag, attributes, false);
      },
      onselfclosingtag() {
        isAfterTag = true;
        onOpen(tag, attributes, true);
      },
      onclosetag(start, end) {
        isAfterTag = true;
        tag = "";
        onClose(nameAt(start, end));
      },
      ontext(start, end) {
        if (!wantsText()) return;
        const text = textAt(start, end);
        onText(text.includes("&") && !RAW_TEXT.test(tag) ? (xmlMode ? decodeXML : decodeHTML)(text) : text);
      },
      oncdata: (start, end, closing) =>
        (xmlMode || events.hasCdata) && wantsText() && onText(textAt(start, end - closing)),
      onattribname(start, end) {
        const name = wantsAttribute && nameAt(start, end);
        attribute = name && wantsAttribute(tag, name) ? name : "";
        value = "";
      },
      onattribdata(start, end) {
        if (attribute) value += textAt(start, end);
      },
      onattribend() {
        if (!attribute || attributes?.has(attribute)) return;
        attributes ??= new Map();
        attributes.set(attribute, value.includes("&") ? decodeHTMLAttribute(value) : value);
      },
      onattribentity: ignore,
      oncomment: ignore,
      ondeclaration: ignore,
      onend: ignore,
      onprocessinginstruction: ignore,
      ontextentity: ignore,
    },
  );
  for (let at = 0, end = 0; at < source.length; at = end) {
    if (skips && isAfterTag && !wantsText()) {
      skips.lastIndex = at;
      for (let href = skips.exec(source)?.[1]; href !== undefined; href = skips.exec(source)?.[1])
        events.onAnchor?.(href);
      skipped += skips.lastIndex - at;
      at = skips.lastIndex;
    }
    isAfterTag = false;
    end = (skips && source.indexOf(">", at) + 1) || source.length;
    tokenizer.write(source.slice(at, end));
  }
  tokenizer.end();
}
