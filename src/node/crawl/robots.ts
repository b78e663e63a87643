import robotsParser from "robots-parser";

/** A longer `Crawl-delay` counts as this many milliseconds. */
const LONGEST_DELAY = 120_000;

interface Parsed {
  isDisallowed(url: string, agent: string): boolean | undefined;
  getCrawlDelay(agent: string): number | undefined;
  getSitemaps(): string[];
}

/** What one origin's robots.txt says. */
export class Robots {
  readonly #parsed: Parsed;
  readonly #agent: string;

  /** `userAgent` is the whole header, whose first word names the robot. */
  constructor(origin: string, text: string, userAgent: string) {
    // Its types say that the function is a member, but the module is the function itself.
    this.#parsed = (robotsParser as unknown as (url: string, text: string) => Parsed)(`${origin}/robots.txt`, text);
    this.#agent = /compatible; *([\w-]+)/i.exec(userAgent)?.[1] ?? /[\w-]+/.exec(userAgent)?.[0] ?? "*";
  }

  forbids(url: string): boolean {
    return this.#parsed.isDisallowed(url, this.#agent) === true;
  }

  /** The milliseconds that it wants between two requests. */
  get delay(): number {
    return Math.min((this.#parsed.getCrawlDelay(this.#agent) ?? 0) * 1000, LONGEST_DELAY);
  }

  get sitemaps(): string[] {
    return this.#parsed.getSitemaps();
  }
}
