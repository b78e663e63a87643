const CREDENTIAL =
  /^(proxy-)?authorization$|^cookie2?$|api[-_]?key|(access|auth|subscription|functions|app|license)[-_]?key|token$|(^|[-_])(auth|authentication|secret|password|passwd|credentials?|signature|session(id)?|jwt|token)([-_]|$)/i;

/** Whether a request header of that name usually holds a secret. */
export function isCredential(name: string): boolean {
  return CREDENTIAL.test(name);
}

/** What stands in the place of a secret. */
export const REDACTED = "REDACTED";
