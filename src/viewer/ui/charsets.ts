import { element } from "./dom.ts";

/** What browsers offered in their own menus, by the labels of the Encoding standard. */
const CHARSETS = {
  "utf-8": "Unicode",
  "windows-1252": "Western, Latin-1",
  "windows-1250": "Central European",
  "iso-8859-2": "Central European",
  "windows-1257": "Baltic",
  "windows-1251": "Cyrillic",
  "koi8-r": "Cyrillic",
  "windows-1253": "Greek",
  "windows-1254": "Turkish",
  "windows-1255": "Hebrew",
  "windows-1256": "Arabic",
  "windows-874": "Thai",
  "windows-1258": "Vietnamese",
  gbk: "Chinese, simplified",
  big5: "Chinese, traditional",
  shift_jis: "Japanese",
  "euc-jp": "Japanese",
  "iso-2022-jp": "Japanese",
  "euc-kr": "Korean",
  "utf-16le": "Unicode",
};

/** `onChange` gets undefined for the charset that the body declares. */
export function charsetMenu(onChange: (charset: string | undefined) => void): HTMLSelectElement {
  const options = Object.entries(CHARSETS).map(([label, name]) => new Option(`${name} (${label})`, label));
  const menu = element("select", "charset", new Option("Charset", ""), ...options);
  menu.ariaLabel = menu.title = "Charset";
  menu.onchange = () => onChange(menu.value || undefined);
  return menu;
}
