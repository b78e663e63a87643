import { isCredential, REDACTED } from "../captures/secrets/names.ts";
import { shownUrl } from "../captures/secrets/redactor.ts";

/** Headers as `fetch` takes them, or as Node's clients give them. */
export type GivenHeaders = Iterable<readonly [string, string]> | Record<string, string | number | string[] | undefined>;

export function headerPairs(given: GivenHeaders): [string, string][] {
  const pairs = Symbol.iterator in given ? [...(given as Iterable<[string, string]>)] : Object.entries(given);
  return pairs.flatMap(([name, value]) => [value ?? []].flat().map((one): [string, string] => [name, `${one}`]));
}

/** `new Request`, but for its errors, which quote the URL or the header at fault, secrets and all. */
export function toRequest(input: string | URL | Request, init?: RequestInit): Request {
  try {
    return new Request(input, init);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    const url = input instanceof Request ? input.url : `${input}`;
    let message = error.message.replaceAll(url, () => shownUrl(url));
    for (const [name, value] of headerPairs(Object(init?.headers)))
      if (isCredential(name) && value.trim()) message = message.replaceAll(value.trim(), REDACTED);
    throw message === error.message ? error : new TypeError(message);
  }
}
