// What replay makes of a request's secrets, which the archive does not have.

import type { Matcher, Wanted } from "../../archive/match.ts";
import type { NamePatterns } from "../../captures/form-fields.ts";
import { isCredential, REDACTED } from "../../captures/secrets/names.ts";
import { shownUrl } from "../../captures/secrets/redactor.ts";
import { quote, WarcError } from "../../io/errors.ts";
import { toByteString, utf8 } from "../../platform/bytes.ts";
import { hashOf } from "../../platform/hash.ts";
import type { Hop } from "../redirects.ts";
import type { Upload } from "../transport.ts";
import { chosenHeaders } from "./header-agreement.ts";
import { URL_SHOWN } from "./miss.ts";

export const digestOf = (value: unknown) => toByteString(hashOf("sha256", utf8(JSON.stringify(value))));
const PLACEHOLDER = new RegExp(`(^|[=" \n])${REDACTED}($|[&;"\r])`);

/** Whether a request sends back a secret that came from an archive, and so is only a placeholder. */
export function hasPlaceholder({ url, headers, body }: Wanted): boolean {
  return [url, ...headers.values(), toByteString(body)].some((text) => PLACEHOLDER.test(text));
}

/** Stands for a request's secrets. It is empty if there are none. */
export function ownerOf(wanted: Wanted, matcher: Matcher, ignoreHeaders: NamePatterns | undefined): string {
  const credentials = chosenHeaders(wanted, ignoreHeaders).filter(([name]) => isCredential(name));
  return credentials.length || matcher.redacted(wanted) !== wanted
    ? digestOf([credentials, matcher.identity(wanted)])
    : "";
}

/** A secret that came from the archive is only a placeholder, and what a server made of that must not be stored. */
export function withoutReplayedSecrets(hop: Hop<Upload>, wanted: Wanted, hasReplayedLogin: boolean): Hop<Upload> {
  const headers = new Headers(hop.headers);
  // The server can start a new session for a visitor who has not logged in.
  const cookies = headers
    .get("cookie")
    ?.split(/;\s*/)
    .filter((cookie) => hasReplayedLogin || !cookie.endsWith(`=${REDACTED}`));
  if (cookies?.length) headers.set("cookie", cookies.join("; "));
  else headers.delete("cookie");
  if (!hasPlaceholder({ ...wanted, headers })) return { ...hop, headers };
  throw new WarcError(
    "not-archived",
    `${quote(shownUrl(wanted.url), URL_SHOWN)} is missing, and cannot be fetched with a secret that was replayed as ${REDACTED}; ` +
      'give the request that obtains the secret `cache: "no-store"` (through the proxy, `Cache-Control: no-store`), or keep credentials',
  );
}
