const UNITS = ["B", "kB", "MB", "GB", "TB"];
const grouped = new Intl.NumberFormat("en");

export const formatCount = (count: number): string => grouped.format(count);
export const counted = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

export function formatSize(bytes: number): string {
  let power = 0;
  while (power < UNITS.length - 1 && bytes >= 999.5 * 1000 ** power) power++;
  const value = bytes / 1000 ** power;
  return `${value.toFixed(power && value < 99.95 ? 1 : 0)} ${UNITS[power]}`;
}

export function formatDate(seconds: number): string {
  return seconds ? new Date(seconds * 1000).toISOString().slice(0, 19).replace("T", " ") : "";
}

/** Shows the characters that would hide or reorder the text round them. */
export function visible(text: string): string {
  return text.replace(/[\0-\x08\n-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, encodeURIComponent);
}

export const sentence = (text: string): string => `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;

/** The class that colours an HTTP status. */
export function toneOf(status: string): string {
  return status >= "4" ? "bad" : status >= "3" ? "warn" : "good";
}
