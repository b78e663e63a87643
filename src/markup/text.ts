import { refreshTarget } from "./links.ts";
import { walkMarkup } from "./walk.ts";

/** What an HTML page shows. */
export interface HtmlText {
  title: string;
  /** A line for each block, with tabs between the cells of a table. */
  text: string;
  /** The addresses of the pictures, media and frames that it shows, and of a page that it goes on to. */
  embedded: string[];
  scripts: string;
}

const namesIn = (list: string) => new Set(list.split(" "));
const BLOCKS = namesIn(
  "address article aside blockquote body br caption center dd details dialog dir div dl dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li listing main menu nav noscript ol optgroup option p pre section summary table textarea tr ul xmp",
);
/** Boxes within a line, whose words do not join those beside them. */
const BOXES = namesIn("button img input select svg");
const PREFORMATTED = namesIn("listing pre textarea xmp");
const NEVER_SHOWN = namesIn("datalist iframe noembed noframes template");
const EMBEDS = namesIn("img video audio source embed frame iframe");
/** These have no end tag, or are hidden only until a script has run. */
const NEVER_HIDING = namesIn("area base body br col embed hr html img input link meta source track wbr");

// Marks in the text, until the white space round them has been tidied.
const [BLOCK, CELL, KEPT_SPACE, KEPT_TAB, KEPT_LINE] = "\x01\x02\x03\x04\x05";
const KEPT: Record<string, string> = { " ": KEPT_SPACE, "\t": KEPT_TAB, "\n": KEPT_LINE, "\r": "" };
const RESTORED: Record<string, string> = { [KEPT_SPACE]: " ", [KEPT_TAB]: "\t", [KEPT_LINE]: "\n" };

const collapsed = (text: string) => text.replace(/[ \t\n\f\r]{2,}|[\t\n\f\r]/g, " ");

function tidy(marked: string): string {
  return collapsed(marked)
    .replace(/ ?\x02[ \x02]*/g, "\t")
    .replace(/[ \t\x05]?\x01[ \t\x01]*\x05?/g, "\n")
    .replace(/[\x03-\x05]/g, (mark) => RESTORED[mark])
    .trim();
}

/** The text that a browser with no scripts and no style sheets would show. */
export function readHtml(source: string): HtmlText {
  const embedded: string[] = [];
  let [text, scripts, openTag] = ["", "", ""];
  let title: string | undefined;
  let [preformatted, pictures] = [0, 0];
  /** The outermost hidden element. Its text goes once it ends, so one that never does loses nothing. */
  let hiding: { tag: string; depth: number; textBefore: string } | undefined;

  function mark(tag: string, step: number): void {
    if (BLOCKS.has(tag)) {
      text += BLOCK;
      if (PREFORMATTED.has(tag)) preformatted = Math.max(preformatted + step, 0);
    } else if (tag === "td" || tag === "th") text += CELL;
    else if (BOXES.has(tag)) {
      text += " ";
      if (tag === "svg") pictures = Math.max(pictures + step, 0);
    }
  }

  function isHiding(tag: string, attributes: Map<string, string> | undefined): boolean {
    if (!attributes) return NEVER_SHOWN.has(tag);
    const isHidden =
      (attributes.get("hidden") ?? "until-found") !== "until-found" ||
      /display\s*:\s*none/i.test(attributes.get("style") ?? "");
    return NEVER_SHOWN.has(tag) || (isHidden && !NEVER_HIDING.has(tag));
  }

  walkMarkup(source, {
    wantsAttribute: (tag, name) =>
      name === "style" ||
      name === "hidden" ||
      (name === "content" ? tag === "meta" : (name === "src" || name === "data-src") && EMBEDS.has(tag)),
    onOpen(tag, attributes, isSelfClosing) {
      openTag = tag;
      if (attributes) {
        for (const [name, value] of attributes)
          if (name.endsWith("src") || (name === "content" && refreshTarget(value))) embedded.push(value);
      }
      // Only a picture's elements can close themselves.
      if (isSelfClosing && (pictures || tag === "svg")) return;
      if (hiding) hiding.depth += Number(tag === hiding.tag);
      else if (isHiding(tag, attributes)) hiding = { tag, depth: 1, textBefore: text };
      mark(tag, 1);
    },
    onClose(tag) {
      openTag = "";
      mark(tag, -1);
      if (tag !== hiding?.tag || --hiding.depth) return;
      text = hiding.textBefore;
      hiding = undefined;
    },
    onText(part) {
      if (openTag === "script") scripts += `${part}\n`;
      else if (openTag === "title") title ??= pictures ? undefined : part;
      else if (openTag !== "style") text += preformatted ? part.replace(/[ \t\n\r]/g, (space) => KEPT[space]) : part;
    },
  });
  return { title: collapsed(title ?? "").trim(), text: tidy(text), embedded, scripts };
}
