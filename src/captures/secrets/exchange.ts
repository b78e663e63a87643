import type { Spool } from "../../io/bodies/spool.ts";
import type { Store } from "../../io/bodies/store.ts";
import { withoutQuery } from "../urls/sent-url.ts";
import { redactBody } from "./body.ts";
import type { FieldPlace } from "./names.ts";
import { isCredential, isLoginField } from "./names.ts";
import type { Changes, Redactor } from "./redactor.ts";

/** A request or a response, on its way into a record. */
export interface HttpMessage {
  /** Its header lines, with a character for each byte. */
  lines: string[];
  body: Store;
  /** The codings and chunk framing that are on `body`. */
  layers: string[];
}

export interface RedactedMessage extends HttpMessage {
  /** The body is another now. It has no layers, and the lines that described the old one are gone. */
  hasNewBody: boolean;
  field: { "WARC-Redacted": string | undefined };
}

/** A length or a hash of the true body would be wrong, and would help to guess a password. */
const DESCRIBES_BODY =
  /^(content-(length|encoding|md5|digest)|transfer-encoding|(repr-)?digest|x-amz-content-sha256)\s*:/i;
const LOGIN_PATH = /(^|[^a-z])(log-?[io]n|sign-?in|o?auth\d?|authenticate|token|sessions?|refresh)([^a-z]|$)/i;
/** Keeps the field short, whatever a body holds. */
const NAMES_LISTED = 100;

const contentTypeOf = ({ lines }: HttpMessage) =>
  lines
    .find((line) => /^content-type\s*:/i.test(line))
    ?.replace(/^[^:]*:/, "")
    .trim() ?? "";

export function redactedField(changes: Changes): RedactedMessage["field"] {
  const names = [...changes].slice(0, NAMES_LISTED).map((name) => escape(name.slice(0, 100)));
  return { "WARC-Redacted": names.join(", ") || undefined };
}

/** What the exchanges of one call share, since a login may hand out its token only after a redirect. */
export interface CallSecrets {
  carriesSecret?: boolean;
}

/** Takes the secrets out of one exchange: first its URL, then its request if that is known, and then its response. */
export class ExchangeRedactor {
  /** The URL to store. */
  readonly url: string;
  readonly #redactor: Redactor;
  readonly #newSpool: () => Spool;
  readonly #inUrl: Changes = new Set();
  readonly #call: CallSecrets;
  #logsIn = false;

  constructor(redactor: Redactor, url: string, newSpool: () => Spool, call: CallSecrets = {}) {
    this.#redactor = redactor;
    this.#newSpool = newSpool;
    this.url = redactor.url(url, this.#inUrl);
    this.#call = call;
    call.carriesSecret ||= this.url !== url;
  }

  get #hasLoginPath(): boolean {
    return LOGIN_PATH.test(withoutQuery(this.url).replace(/^[^/]*\/\/[^/]*/, ""));
  }

  async request(message: HttpMessage): Promise<RedactedMessage> {
    const redacted = await this.#message(message, true, "body");
    const names = redacted.field["WARC-Redacted"]?.split(", ") ?? [];
    // What is posted to a login is a secret by any name, such as OAuth's `code`.
    this.#logsIn = names.some(isLoginField) || (message.body.size > 0 && this.#hasLoginPath);
    this.#call.carriesSecret ||=
      this.#logsIn ||
      redacted.hasNewBody ||
      redacted.lines.length < message.lines.length ||
      message.lines.some((line) => isCredential(line.split(":", 1)[0]));
    return redacted;
  }

  response(message: HttpMessage): Promise<RedactedMessage> {
    if (!this.#call.carriesSecret) return this.#message(message, false, undefined);
    const logsIn = this.#logsIn || this.#hasLoginPath;
    const mayBeJson = /json|^text\/plain|^$/i.test(contentTypeOf(message));
    return this.#message(message, false, logsIn ? "login" : mayBeJson ? "answer" : undefined);
  }

  async #message(message: HttpMessage, isRequest: boolean, place: FieldPlace | undefined): Promise<RedactedMessage> {
    const changes = new Set(this.#inUrl);
    const lines = this.#redactor.headerLines(message.lines, isRequest, changes);
    const body =
      place && message.body.size && !this.#redactor.isIdle
        ? await redactBody(
            this.#redactor,
            { ...message, contentType: contentTypeOf(message) },
            place,
            changes,
            this.#newSpool,
          )
        : undefined;
    const field = redactedField(changes);
    if (!body) return { body: message.body, layers: message.layers, lines, hasNewBody: false, field };
    return { lines: lines.filter((line) => !DESCRIBES_BODY.test(line)), body, layers: [], hasNewBody: true, field };
  }
}
