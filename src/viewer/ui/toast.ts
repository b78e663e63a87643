import { button, element, find } from "./dom.ts";

/** Shows a message until it is dismissed or replaced. Gives the element that holds its text. */
export function toast(message: string, tone = "", action = { label: "Dismiss", run() {} }): HTMLElement {
  const box = find("#toast");
  const text = element("span", tone, message);
  const act = () => {
    box.hidden = true;
    action.run();
  };
  box.replaceChildren(text, button("", action.label, act));
  box.hidden = false;
  return text;
}

/** Takes a message away, if it is still the one that is shown. */
export function dismiss(text: HTMLElement | undefined): void {
  if (text?.isConnected) find("#toast").hidden = true;
}
