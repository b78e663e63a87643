import { WarcError } from "../../io/errors.ts";
import { fromByteString, toByteString } from "../../platform/bytes.ts";
import type { BodyFormat, FormField, NamePatterns } from "../form-fields.ts";
import { bodyFields, formatOf, jsonString, matchesName, nameOfField, queryFields } from "../form-fields.ts";
import type { RequestBody } from "../request-identity.ts";
import { withoutUserInfo } from "../urls/sent-url.ts";
import type { FieldPlace } from "./names.ts";
import {
  isAboutPaging,
  isCredential,
  isSecretField,
  isSessionCookie,
  isTokenHeader,
  MAY_HOLD_TOKEN,
  REDACTED,
} from "./names.ts";

/** Which values are secrets. */
export interface SecretOptions {
  /** Keeps secrets as they were: all of them, or those of the names given. Default: none. */
  keepCredentials?: boolean | string[];
  /** More names of secrets, for headers, cookies, query parameters and fields alike. */
  redact?: (string | RegExp)[];
}

export function checkSecretOptions({ keepCredentials = false, redact = [] }: SecretOptions): void {
  if (!Array.isArray(redact) || !(typeof keepCredentials === "boolean" || Array.isArray(keepCredentials)))
    throw new WarcError("invalid-argument", "redact is a list of names, and keepCredentials is such a list or true");
}

/** Collects the names of what was changed. */
export type Changes = Set<string>;

/** How often a value is opened to look for a URL or JSON inside it. */
const NESTING = 3;
/** Tokens that servers handed out are known by their value, under any name. A shorter value may well mean something else. */
const ISSUED = { shortest: 16, longest: 8192, count: 1000 };
const JWT = /^eyJ[\w-]+\.[\w-]+\.[\w-]*$/;
const NO_SECRET = /^(|""|true|false|null|\[\s*\]|\{\s*\})$/;

/** How each format spells a value. */
const SPELLINGS: Record<BodyFormat, { read(spelled: string): string; write(value: string): string }> = {
  form: { read: unescape, write: (value) => escape(value).replaceAll("+", "%2B") },
  multipart: { read: (value) => value, write: (value) => value },
  // A character past one byte came from an escape, and goes back into one.
  json: {
    read: jsonString,
    write: (value) => JSON.stringify(value).replace(/[^\0-\xff]/g, (one) => escape(one).replace("%", "\\")),
  },
};

/** Replaces secrets in URLs, header lines and bodies. All text here has a character for each byte. */
export class Redactor {
  readonly #options: SecretOptions;
  readonly #keepsAll: boolean;
  readonly #kept: NamePatterns;
  readonly #named: NamePatterns;
  readonly #issued = new Set<string>();

  constructor(options: SecretOptions = {}) {
    const { keepCredentials = false, redact = [] } = options;
    checkSecretOptions(options);
    this.#options = options;
    this.#keepsAll = keepCredentials === true;
    this.#kept = Array.isArray(keepCredentials) ? keepCredentials : [];
    this.#named = redact;
  }

  /** Whether it never changes anything. */
  get isIdle(): boolean {
    return this.#keepsAll && !this.#named.length;
  }

  /** One that also takes these names for secrets. */
  with(names: Iterable<string>): Redactor {
    return new Redactor({ ...this.#options, redact: [...this.#named, ...names] });
  }

  /** It also takes a relative URL. */
  url(given: string, changes: Changes = new Set(), depth = 0): string {
    let url = this.#keepsAll || !given.includes("@") ? given : withoutUserInfo(given);
    if (this.#issued.size) {
      url = url.replace(/(?<=\/)[^/?#]+/g, (segment) =>
        this.#issued.has(segment) && changes.add("path") ? REDACTED : segment,
      );
    }
    if (!url.includes("=")) return url;
    // OAuth puts tokens into the fragment.
    const fields = [...url.matchAll(/(?<=\?)[^#]*|(?<=#)[^?]*|(?<=;)jsessionid=[^/?#;]*/gi)].flatMap((part) =>
      queryFields(part[0], part.index),
    );
    // With nothing else to sign, it names the page, as that of a blockchain transaction does.
    if (fields.length === 1 && fields[0].path[0] === "signature" && !matchesName(this.#named, "signature")) return url;
    return this.#replace(url, fields, "form", "query", changes, depth);
  }

  /** A request's body, or a JSON answer. */
  body(
    text: string,
    contentType: string,
    place: FieldPlace = "body",
    changes: Changes = new Set(),
    format = formatOf(text, contentType),
    depth = 0,
  ): string {
    if (!format || this.isIdle) return text;
    if (isAnswer(place) && !this.#named.length && !MAY_HOLD_TOKEN.test(text)) return text;
    return this.#replace(text, bodyFields(text, contentType, format) ?? [], format, place, changes, depth);
  }

  /** A whole request body, for matching. It is the same object if it has no secret. */
  requestBody(body: RequestBody): RequestBody {
    if (!body.bytes.length || this.isIdle) return body;
    const text = toByteString(body.bytes);
    const redacted = this.body(text, body.contentType);
    return redacted === text ? body : { ...body, bytes: fromByteString(redacted) };
  }

  /** The lines of a head, each with whatever ends it. A request's credentials, and headers named in `redact`, are left out. */
  headerLines(lines: string[], isRequest: boolean, changes: Changes): string[] {
    if (this.isIdle) return lines;
    return lines.flatMap((line) => {
      const colon = line.indexOf(":");
      const name = line.slice(0, Math.max(colon, 0)).trim().toLowerCase();
      const value = line.slice(colon + 1).trim();
      const withValue = (replacement: string) =>
        line.slice(0, colon) + line.slice(colon).replace(value, () => replacement);
      const isKnown = (isRequest ? isCredential(name) : isTokenHeader(name)) || this.#issued.has(value);
      if (name && this.#isSecret(name, isKnown)) {
        changes.add(name);
        if (isRequest || matchesName(this.#named, name)) return [];
        this.#noteIssued(value.replace(/^bearer /i, ""));
        return value ? withValue(REDACTED) : line;
      }
      if (!value.includes("=") && !value.includes("@")) return line;
      if (name === "set-cookie") return withValue(this.#setCookie(value, changes));
      // Such as in Location, Referer and Link.
      return withValue(value.replace(/[^\s<>"']+/g, (word) => this.url(word, changes)));
    });
  }

  #isSecret(name: string, isKnown: boolean): boolean {
    return matchesName(this.#named, name) || (isKnown && !this.#keepsAll && !matchesName(this.#kept, name));
  }

  /** A value with the secrets replaced that a URL, JSON or a GraphQL query inside it has. */
  #inside(name: string, value: string, place: FieldPlace, changes: Changes, depth: number): string {
    const isUrl = /^(https?:|\/)\S*$/i.test(value);
    // A link to the next page repeats the secrets of its request's URL, which are among the changes so far.
    if (isAnswer(place))
      return isUrl && changes.size
        ? new Redactor({ keepCredentials: true, redact: [...changes] }).url(value, changes, depth)
        : value;
    if (isUrl) return this.url(value, changes, depth);
    if (name !== "query") return this.body(value, "application/json", "body", changes, undefined, depth);
    return value.replace(/\b(\w+)("?\s*:\s*)"(?:[^"\\]|\\.){1,4096}"/g, (whole, argument, colon) =>
      this.#isSecret(argument, isSecretField(argument, "body")) && changes.add(argument)
        ? `${argument}${colon}"${REDACTED}"`
        : whole,
    );
  }

  #setCookie(header: string, changes: Changes): string {
    const [, start, name = "", value, attributes] = /^(([^=;]*)=\s*)?([^;]*)(.*)$/s.exec(header) as string[];
    const isSession = isSessionCookie(name.trim());
    const isKnown = (isSession || /;\s*httponly/i.test(attributes)) && !matchesName(this.#kept, "set-cookie");
    // An empty value deletes the cookie.
    if (NO_SECRET.test(value) || !this.#isSecret(name.trim(), isKnown)) return header;
    changes.add("set-cookie");
    if (isSession) this.#noteIssued(unescape(value));
    return (start ?? "") + REDACTED + attributes;
  }

  #noteIssued(value: string): void {
    if (value.length < ISSUED.shortest || value.length > ISSUED.longest) return;
    this.#issued.delete(value);
    // Cloned, since a part of a string keeps all of it alive.
    this.#issued.add(structuredClone(value));
    if (this.#issued.size > ISSUED.count) this.#issued.delete(this.#issued.values().next().value as string);
  }

  #replace(
    text: string,
    fields: FormField[],
    format: BodyFormat,
    place: FieldPlace,
    changes: Changes,
    depth: number,
  ): string {
    const { read, write } = SPELLINGS[format];
    const verdicts = new Map<string, boolean>();
    const isSecretName = (step: string | number, where: FieldPlace) => {
      if (typeof step === "number") return false;
      const key = `${where} ${step}`;
      // A form spells a path as `user[password]`.
      const isSecret =
        verdicts.get(key) ??
        [step, ...(step.includes("[") ? step.split(/[[\]]+/) : [])].some((name) =>
          this.#isSecret(name, isSecretField(name, where)),
        );
      verdicts.set(key, isSecret);
      return isSecret;
    };
    const replacement = (field: FormField): string | undefined => {
      if (NO_SECRET.test(field.value)) return undefined;
      // What stands in a list, or is about paging, is data also in the answer to a login.
      const where =
        place === "login" && field.path.some((step, at) => (typeof step === "number" ? at > 0 : isAboutPaging(step)))
          ? "answer"
          : place;
      const name = nameOfField(field);
      const value = read(field.value);
      const isJwt = (isAnswer(place) ? /^token$/i : /^refresh$/i).test(name) && JWT.test(value);
      const isKnownValue = isJwt || (!isAnswer(place) && this.#issued.has(value));
      const steps = isAnswer(place) ? [name] : field.path;
      if (steps.some((step) => isSecretName(step, where)) || (isKnownValue && this.#isSecret(name, true))) {
        changes.add(name);
        if (isAnswer(place)) this.#noteIssued(value);
        return write(REDACTED);
      }
      if (depth === NESTING || !/[="]/.test(value)) return undefined;
      const inner = this.#inside(name, value, place, changes, depth + 1);
      return inner === value ? undefined : write(inner);
    };
    let result = "";
    let copied = 0;
    for (const field of fields) {
      const value = replacement(field);
      if (value === undefined) continue;
      result += text.slice(copied, field.start) + value;
      copied = field.start + field.value.length;
    }
    return copied ? result + text.slice(copied) : text;
  }
}

const isAnswer = (place: FieldPlace) => place === "answer" || place === "login";

/** The names in a URL or an index key whose values have been replaced. */
export function redactedNames(urlOrKey: string): string[] {
  // A key spells the second JSON member of a name as `name.2_`.
  return Array.from(urlOrKey.matchAll(/[?&]([^?&=]+)=redacted(?=&|$)/gi), ([, name]) =>
    unescape(name).replace(/\.\d+_$/, ""),
  );
}

/** A URL as a message may show it. */
export function shownUrl(url: string): string {
  return new Redactor().url(url);
}
