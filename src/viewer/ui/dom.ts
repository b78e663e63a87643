type Child = Node | string | false | undefined;

/** The only way that the page makes elements. Strings become text nodes, so nothing from an archive is ever markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className = "",
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children) if (child) made.append(child);
  return made;
}

export function button(className: string, label: string, onclick: () => void): HTMLButtonElement {
  return Object.assign(element("button", className, label), { type: "button" as const, onclick });
}

export function find<Found extends HTMLElement = HTMLElement>(selector: string): Found {
  return document.querySelector(selector) as Found;
}

/** Leaves unchanged text alone, which spares a layout and keeps the user's selection. */
export function setText(target: Element, text: string): void {
  if (target.textContent !== text) target.textContent = text;
}
