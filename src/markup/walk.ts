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
}

/** In these, `&` is just a character. */
const RAW_TEXT = /^(script|style|xmp)$/;

/** Walks HTML or XML. The tokenizer keeps no stack of open elements, so any markup takes linear time. */
export function walkMarkup(source: string, events: MarkupEvents, xmlMode = false): void {
  const { wantsAttribute, onOpen = ignore, onClose = ignore, onText = ignore, wantsText = () => true } = events;
  /** The element whose start tag was the last tag. */
  let tag = "";
  let attributes: Map<string, string> | undefined;
  /** Empty for one that is not wanted. */
  let attribute = "";
  let value = "";
  function nameAt(start: number, end: number): string {
    const name = source.slice(start, end);
    // Most names are in lower case already, and looking is quicker than converting.
    for (let at = start; at < end; at++) if (source.charCodeAt(at) < 0x61) return name.toLowerCase();
    return name;
  }
  // Left to itself, the tokenizer would stop at each character of every text and value to look for an entity.
  const tokenizer = new Tokenizer(
    { xmlMode, decodeEntities: false },
    {
      onopentagname(start, end) {
        tag = nameAt(start, end);
        attributes = undefined;
      },
      onopentagend: () => onOpen(tag, attributes, false),
      onselfclosingtag: () => onOpen(tag, attributes, true),
      onclosetag(start, end) {
        tag = "";
        onClose(nameAt(start, end));
      },
      ontext(start, end) {
        if (!wantsText()) return;
        const text = source.slice(start, end);
        onText(text.includes("&") && !RAW_TEXT.test(tag) ? (xmlMode ? decodeXML : decodeHTML)(text) : text);
      },
      oncdata: (start, end, closing) => xmlMode && wantsText() && onText(source.slice(start, end - closing)),
      onattribname(start, end) {
        const name = wantsAttribute && nameAt(start, end);
        attribute = name && wantsAttribute(tag, name) ? name : "";
        value = "";
      },
      onattribdata(start, end) {
        if (attribute) value += source.slice(start, end);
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
  tokenizer.write(source);
  tokenizer.end();
}
