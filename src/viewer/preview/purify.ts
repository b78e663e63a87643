// The last pass. It should find nothing to remove: it is there in case the rewriting has a fault.

import DOMPurify from "dompurify";
import { ATTRIBUTES, CSS_ATTRIBUTES, CUSTOM_ELEMENT, ELEMENTS } from "./allowed.ts";

const plainAttributes = [...ATTRIBUTES, ...CSS_ATTRIBUTES, "media", "xmlns"];
const SETTINGS = {
  ALLOWED_TAGS: [...ELEMENTS, "style"],
  ALLOWED_ATTR: [...plainAttributes, "href", "src", "background"],
  ADD_URI_SAFE_ATTR: plainAttributes,
  ALLOWED_URI_REGEXP: /^(?:#|data:image\/)/,
  CUSTOM_ELEMENT_HANDLING: { tagNameCheck: CUSTOM_ELEMENT },
  HTML_INTEGRATION_POINTS: { foreignobject: true },
  // Styles select by IDs such as "title", and the viewer takes nothing from a preview by a name that one could hide.
  SANITIZE_DOM: false,
};

/** The elements go into the frame as they are, so nothing is parsed again after this. */
export function purifiedPage(markup: string): Element {
  return DOMPurify.sanitize(markup, { ...SETTINGS, WHOLE_DOCUMENT: true, RETURN_DOM: true }) as Element;
}

export function purifiedSvg(markup: string): string {
  const root = new DOMParser().parseFromString(markup, "image/svg+xml").documentElement;
  DOMPurify.sanitize(root, { ...SETTINGS, IN_PLACE: true });
  return new XMLSerializer().serializeToString(root);
}
