import type { CookieJar } from "tough-cookie";
import { WarcError } from "../../io/errors.ts";
import { toByteString, utf8 } from "../../platform/bytes.ts";
import { lazy } from "../../platform/lazy.ts";

/** Beyond this many, the cookies of the domain that has been quiet longest are forgotten. */
const DOMAINS_KEPT = 10_000;

/** A crawl's cookies. The library is loaded only once there is one. */
export class Cookies {
  #jar?: CookieJar;
  readonly #open = lazy(async () => {
    const { CookieJar } = await import("tough-cookie");
    this.#jar = new CookieJar(undefined, { looseMode: true });
    return this.#jar;
  });
  /** Those that servers have set cookies for, the latest last. */
  readonly #domains = new Set<string>();

  headerFor(url: string): string {
    return this.#jar?.getCookieStringSync(url) ?? "";
  }

  async note(url: string, headers: Headers): Promise<void> {
    for (const header of headers.getSetCookie()) {
      const jar = await this.#open();
      const domain = jar.setCookieSync(header, url, { ignoreError: true })?.domain;
      if (!domain) continue;
      this.#domains.delete(domain);
      if (this.#domains.add(domain).size <= DOMAINS_KEPT) continue;
      const [oldest] = this.#domains;
      this.#domains.delete(oldest);
      await jar.store.removeCookies(oldest, null);
    }
  }

  /** Adds the cookies of a Netscape cookie file, as curl, Wget and browser extensions write it. `name` is for messages. */
  async load(text: string, name: string): Promise<void> {
    if (/^\s*[[{]/.test(text))
      throw new WarcError("invalid-argument", `${name} is JSON; export the cookies in the Netscape format`);
    for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
      const fields = line.replace(/^\s*#HttpOnly_/, "").trimStart();
      if (fields === "" || fields.startsWith("#")) continue;
      // Editors turn its tabs into spaces.
      const [, domain, subdomains, path, secure, expires, key, value = ""] =
        /^\.?(\S+)\s+(TRUE|FALSE)\s+(\S+)\s+(TRUE|FALSE)\s+(-?[\d.]*)\s+(\S+)(?:\s+(.*))?$/i.exec(fields) ?? [];
      // The line is not shown, since it holds a secret.
      if (!domain || !URL.canParse(`https://${domain}`))
        throw new WarcError(
          "invalid-argument",
          `${name}, line ${index + 1}: a cookie has a domain, TRUE or FALSE, a path, TRUE or FALSE, a time, a name and a value`,
        );
      const seconds = Math.ceil(Number(expires) - Date.now() / 1000);
      const attributes = [
        `Path=${path}`,
        /true/i.test(subdomains) && /\.[a-z]/i.test(domain) && `Domain=${domain}`,
        /true/i.test(secure) && "Secure",
        Number(expires) > 0 && `Max-Age=${seconds}`,
      ];
      const header = [toByteString(utf8(`${key}=${value.trimEnd()}`)), ...attributes.filter(Boolean)].join("; ");
      (await this.#open()).setCookieSync(header, `https://${domain}/`, { ignoreError: true });
    }
  }
}
