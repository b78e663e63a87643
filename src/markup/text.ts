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
const ENDS_PARAGRAPH = new Set([...BLOCKS, "td", "th"].filter((tag) => !/^(br|noscript|opt|textarea)/.test(tag)));
/** Boxes within a line, whose words do not join those beside them. */
const BOXES = namesIn("button img input select svg");
const PREFORMATTED = namesIn("listing pre textarea xmp");
const NEVER_SHOWN = namesIn("datalist iframe noembed noframes template");
const EMBEDS = namesIn("img video audio source embed frame iframe");
/** These have no end tag, or are hidden only until a script has run. */
const NEVER_HIDING = namesIn("area base body br col embed hr html img input link meta source track wbr");

/** For an element whose end tag may be left out: the start tags that end it, and the elements that it ends with. */
function impliedEnd(tag: string): { endedBy: Set<string>; within: Set<string> } | undefined {
  const rule = (endedBy: string, within: string) => ({ endedBy: namesIn(endedBy), within: namesIn(within) });
  if (tag === "p") return { endedBy: ENDS_PARAGRAPH, within: ENDS_PARAGRAPH };
  if (tag === "li") return rule("li", "ul ol menu");
  if (tag === "dd" || tag === "dt") return rule("dd dt", "dl");
  if (tag === "td" || tag === "th") return rule("td th tr", "table");
  if (tag === "tr") return rule("tr", "table");
  return tag === "option" ? rule("option optgroup", "select") : undefined;
}

/** After `<!--` and `<script` in a script, the next `</script>` does not end it. */
function goesOnAfterEndTag(script: string): boolean {
  const comment = script.lastIndexOf("<!--");
  return comment >= 0 && !script.includes("-->", comment) && /<script[\s/>]/i.test(script.slice(comment));
}

const collapsed = (text: string) => text.trim().replace(/[ \t\n\f\r]{2,}|[\t\n\f\r]/g, " ");

/** Text so far: the finished lines, the finished cells of the line at hand, and the rest as the source spells it. */
interface Draft {
  lines: string;
  cells: string;
  rest: string;
  /** Due before the next cell with text, so that an empty one keeps its column. Undefined until the line has a cell. */
  tabs?: string;
}

function endCell(draft: Draft, isPreformatted: boolean): void {
  if (!draft.rest) return;
  const cell = isPreformatted
    ? draft.rest
        .replace(/\r(?=\n)/g, "")
        .replace(/^\n/, "")
        .trimEnd()
    : collapsed(draft.rest);
  if (cell) {
    draft.cells += (draft.tabs || (draft.cells && "\t")) + cell;
    draft.tabs &&= "";
  }
  draft.rest = "";
}

function endLine(draft: Draft, isPreformatted: boolean): void {
  endCell(draft, isPreformatted);
  if (draft.cells) draft.lines += draft.lines ? `\n${draft.cells}` : draft.cells;
  draft.cells = "";
  draft.tabs = undefined;
}

/** The text that a browser with no scripts and no style sheets would show. */
export function readHtml(source: string, isXhtml = false): HtmlText {
  const embedded: string[] = [];
  let draft: Draft = { lines: "", cells: "", rest: "", tabs: undefined };
  let [scripts, openTag] = ["", ""];
  let title: string | undefined;
  let [preformatted, pictures] = [0, 0];
  /** The outermost hidden element. Its text goes once it ends, so one that never does loses nothing. */
  let hiding: { tag: string; depth: number; before: Draft; end?: ReturnType<typeof impliedEnd> } | undefined;

  function endHiding(before: Draft): void {
    draft = before;
    hiding = undefined;
  }

  function mark(tag: string, step: number): void {
    if (BLOCKS.has(tag)) {
      endLine(draft, preformatted > 0);
      if (PREFORMATTED.has(tag)) preformatted = Math.max(preformatted + step, 0);
    } else if (tag === "td" || tag === "th") {
      endCell(draft, preformatted > 0);
      if (step > 0) draft.tabs = draft.tabs === undefined ? draft.cells && "\t" : `${draft.tabs}\t`;
    } else if (BOXES.has(tag)) {
      draft.rest += " ";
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
    hasCdata: isXhtml,
    onOpen(tag, attributes, isSelfClosing) {
      openTag = tag;
      if (attributes) {
        for (const [name, value] of attributes)
          if (name.endsWith("src") || (name === "content" && refreshTarget(value))) embedded.push(value);
      }
      // Only a picture's elements can close themselves.
      if (isSelfClosing && (pictures || tag === "svg")) return;
      if (hiding?.depth === 1 && hiding.end?.endedBy.has(tag)) endHiding(hiding.before);
      if (hiding) hiding.depth += Number(hiding.end?.within.has(tag) ?? tag === hiding.tag);
      else if (isHiding(tag, attributes)) hiding = { tag, depth: 1, before: { ...draft }, end: impliedEnd(tag) };
      mark(tag, 1);
    },
    onClose(tag) {
      openTag = "";
      if (hiding?.end?.within.has(tag) && tag !== hiding.tag && !--hiding.depth) endHiding(hiding.before);
      mark(tag, -1);
      if (tag === hiding?.tag && (hiding.end ? hiding.depth === 1 : !--hiding.depth)) endHiding(hiding.before);
    },
    onText(part) {
      if (openTag === "script") {
        scripts += `${part}\n`;
        if (!hiding && goesOnAfterEndTag(part)) hiding = { tag: openTag, depth: 2, before: { ...draft } };
      } else if (openTag === "title") title ??= pictures ? undefined : part;
      else if (openTag !== "style") draft.rest += part;
    },
  });
  endLine(draft, preformatted > 0);
  // Copied, since a part of a string keeps all of it alive.
  return { title: structuredClone(collapsed(title ?? "")), text: structuredClone(draft.lines), embedded, scripts };
}
