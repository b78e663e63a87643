// What replay makes of a request's secrets, which the archive does not have.

import type { Matcher, Wanted } from "../../archive/match.ts";
import type { NamePatterns } from "../../captures/form-fields.ts";
import { isCredential, REDACTED } from "../../captures/secrets/names.ts";
import { toByteString, utf8 } from "../../platform/bytes.ts";
import { hashOf } from "../../platform/hash.ts";
import { countedHeaders, isAmbient } from "./header-agreement.ts";

const digestOf = (value: unknown) => toByteString(hashOf("sha256", utf8(JSON.stringify(value))));
const PLACEHOLDER = new RegExp(`(^|[=" \n])${REDACTED}($|[&;"\r])`);

/** Whether a request sends back a secret that came from an archive, and so is only a placeholder. */
export function hasPlaceholder({ url, headers, body }: Wanted): boolean {
  return [url, ...headers.values(), toByteString(body)].some((text) => PLACEHOLDER.test(text));
}

/** `key` is equal for equal requests. `owner` stands for a request's secrets, and is empty if it has none. */
export function identify(wanted: Wanted, matcher: Matcher, ignoreHeaders: NamePatterns | undefined) {
  const headers = [...countedHeaders(wanted.headers, ignoreHeaders)].filter(([name]) => !isAmbient(name));
  const credentials = headers.filter(([name]) => isCredential(name));
  const hasSecrets = credentials.length > 0 || matcher.redacted(wanted) !== wanted;
  return {
    key: () => digestOf([matcher.identity(wanted), headers]),
    owner: hasSecrets ? digestOf([credentials, matcher.identity(wanted)]) : "",
  };
}
