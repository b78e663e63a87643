import { find } from "./dom.ts";

const KEY = "warc-viewer-theme";

/** Some browsers give a page from disk no storage. It then only forgets the theme. */
function withStorage<Result>(use: (storage: Storage) => Result): Result | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

export function keepTheme(): void {
  const { style } = document.documentElement;
  style.colorScheme = withStorage((storage) => storage.getItem(KEY)) ?? "";
  find("#theme").onclick = () => {
    const isDark = style.colorScheme
      ? style.colorScheme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = isDark ? "light" : "dark";
    withStorage((storage) => storage.setItem(KEY, style.colorScheme));
  };
}
