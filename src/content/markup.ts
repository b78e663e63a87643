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

/** Walks HTML or XML. The tokenizer keeps no stack of open elements, so any markup takes linear time. */
export function walkMarkup(source: string, events: MarkupEvents, xmlMode = false): void {
  const { wantsAttribute, onOpen = ignore, onClose = ignore, onText = ignore, wantsText = () => true } = events;
  let tag = "";
  let attributes: Map<string, string> | undefined;
  /** Empty for one that is not wanted. */
  let attribute = "";
  let value = "";
  const nameAt = (start: number, end: number) => source.slice(start, end).toLowerCase();
  const tokenizer = new Tokenizer(
    { xmlMode },
    {
      onopentagname(start, end) {
        tag = nameAt(start, end);
        attributes = undefined;
      },
      onopentagend: () => onOpen(tag, attributes, false),
      onselfclosingtag: () => onOpen(tag, attributes, true),
      onclosetag: (start, end) => onClose(nameAt(start, end)),
      ontext: (start, end) => wantsText() && onText(source.slice(start, end)),
      ontextentity: (code) => wantsText() && onText(String.fromCodePoint(code)),
      oncdata: (start, end, closing) => xmlMode && wantsText() && onText(source.slice(start, end - closing)),
      onattribname(start, end) {
        const name = wantsAttribute && nameAt(start, end);
        attribute = name && wantsAttribute(tag, name) ? name : "";
        value = "";
      },
      onattribdata(start, end) {
        if (attribute) value += source.slice(start, end);
      },
      onattribentity(code) {
        if (attribute) value += String.fromCodePoint(code);
      },
      onattribend() {
        if (!attribute || attributes?.has(attribute)) return;
        attributes ??= new Map();
        attributes.set(attribute, value);
      },
      oncomment: ignore,
      ondeclaration: ignore,
      onend: ignore,
      onprocessinginstruction: ignore,
    },
  );
  tokenizer.write(source);
  tokenizer.end();
}
