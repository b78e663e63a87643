import type { Pace } from "../pace.ts";

/** What the rewriting of one page, stylesheet or SVG image needs from outside. */
export interface Scope {
  /** What relative addresses are resolved against. */
  base: string | undefined;
  pace: Pace;
  /** A safe copy of a resource, or undefined if there is none. Fonts count as images. */
  dataUrl(url: URL, kind: "image" | "stylesheet"): Promise<string | undefined>;
  /** A safe copy of a stylesheet, as text. */
  stylesheet(url: URL): Promise<string | undefined>;
}
