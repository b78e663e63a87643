// Which names mark a secret. The lists are narrow on purpose: `key`, `token` and `page_token` often identify the page.

/** What stands in the place of a secret. */
export const REDACTED = "REDACTED";

/** A name as lower-case words with underscores between them, however it was spelled. */
function words(name: string): string {
  return name
    .replace(/([a-z\d])([A-Z])/g, "$1_$2")
    .toLowerCase()
    .replace(/[^a-z\d]+/g, "_");
}

const PAGING =
  /(page|paging|pagination|next|prev(ious)?|continu(e|ation)|cursor|scroll|resum(e|ption)|sync|idempoten(cy|t))[-_]?(key|token)$/i;
const CREDENTIAL_HEADER =
  /^(proxy-)?authorization$|^cookie2?$|api[-_]?key|(access|auth|subscription|functions|app|license)[-_]?key|(key|token|secret)$|(^|[-_])(auth|authentication|authorization|secret|password|passwd|credentials?|signature|session(id)?|jwt|token|csrf|xsrf)([-_]|$)/i;
const TOKEN_HEADER = /(token|secret|api[-_]?key|authorization|jwt|session[-_]?(id|key)|csrf|xsrf)$/i;
const SESSION_COOKIE = /sess|token|jwt|auth(?!or($|[^i]))|[cx]srf|login|remember|secret|(^|_)s?sid(_|$)/;

const PASSWORD =
  /(password|passwd|passphrase|passcode|(^|_)pwd?|(user|login|new|old|admin)_?pass)_?(\d|confirm(ation)?|again|repeat|hash|new|old|current)?$/;
const ABOUT_PASSWORD = /^(has|is|show|forgot|remember)_/;
const KEY =
  /(api|app|access|auth|secret|private|subscription|license|consumer)_?key$|(client|app|api|consumer|shared|token)_?secret$|^secret$|^((client_)?assertion|code_verifier|device_code)$/;
const TOKEN =
  /(access|refresh|(^|_)id|auth(entication|orization)?|bearer|api|private|session|security|jwt|[cx]srf|csrfmiddleware|authenticity|request_?verification)_?token$|^_?([cx]srf|jwt)$|^(access|refresh)_?jwt$|^_token$/;
const SIGNATURE = /^(x_(amz|goog|oss)|oauth|api)_sig(nature)?$/;

/** Whether a request header of that name usually holds a secret. */
export function isCredential(name: string): boolean {
  return CREDENTIAL_HEADER.test(name) && !PAGING.test(name);
}

/** Whether a response header of that name hands out a secret. */
export function isTokenHeader(name: string): boolean {
  return TOKEN_HEADER.test(name) && !PAGING.test(name) && !/^access-control-/i.test(name);
}

export function isSessionCookie(name: string): boolean {
  return SESSION_COOKIE.test(words(name)) && !PAGING.test(name);
}

/** Where a name stands. "login" is the answer to a request that logs in, and "answer" that to any other with a secret. */
export type FieldPlace = "query" | "body" | "answer" | "login";

export function isSecretField(given: string, place: FieldPlace): boolean {
  const name = words(given);
  if (TOKEN.test(name)) return true;
  if (place === "answer") return false;
  if (KEY.test(name)) return true;
  if (place === "login") return /^(token|key|access|refresh|session_?(id|key))$/.test(name);
  if (SIGNATURE.test(name) || (PASSWORD.test(name) && !ABOUT_PASSWORD.test(name))) return true;
  return place === "query"
    ? /^(sig(nature)?|jsessionid|phpsessid|aspsessionid[a-z]*)$/.test(name)
    : /^(pass\d?|saml_?response)$/.test(name);
}

/** Whether a request with a secret of that name logs in. An API key or a CSRF token comes with any request. */
export function isLoginField(name: string): boolean {
  return /pass|pw|client_?secret|refresh|assertion|verifier|device_code/.test(words(name));
}

/** Whether the members of an object of that name are about paging. */
export function isAboutPaging(name: string): boolean {
  return /(^|_)(pag(e|ing|ination)|next|continuation|cursor)(_|$)/.test(words(name));
}

/** Text without this has no field that `isSecretField` takes in an answer, and need not be parsed. */
export const MAY_HOLD_TOKEN = /token|jwt|srf|key|secret|session|access|refresh/i;
