import { RE2JS } from "re2js";
import { parseUrl, partsOf } from "../captures/urls/normalize.ts";
import { messageOf, quote } from "../io/errors.ts";
import { invalid } from "./rule.ts";
import type { Target } from "./target.ts";

/**
 * A host (`example.com`, with its subdomains), a directory (`/blog`, `example.com/blog`), either with `*` for any text,
 * or a regular expression (a `RegExp`, or text after `re:`).
 */
export type Pattern = string | RegExp;

type Test<Subject> = (subject: Subject) => boolean;

/** The test for a pattern that is a regular expression. RE2 takes linear time, whatever the expression. */
export function regexTest(pattern: Pattern): Test<string> | undefined {
  if (typeof pattern === "string" && !pattern.startsWith("re:")) return undefined;
  try {
    const regex = RE2JS.compile(RE2JS.translateRegExp(typeof pattern === "string" ? pattern.slice(3) : pattern));
    return (text) => regex.test(text);
  } catch (error) {
    throw invalid(`${quote(`${pattern}`)} is not a regular expression in RE2 syntax: ${messageOf(error)}`);
  }
}

export function globTest(glob: string): Test<string> {
  const regex = RE2JS.compile(glob.split("*").map(RE2JS.quote).join(".*"));
  return (text) => regex.testExact(text);
}

function hostTest(host: string): Test<URL> | undefined {
  const [, name, port] = /^(.*?)(?::(\d+))?$/.exec(host) as string[];
  const wanted = name.includes("*") ? name.toLowerCase() : parseUrl(`http://${name}`)?.hostname;
  if (!wanted || /[?#@]/.test(name) || !/^(?:[\w*-][\w.*-]*|\[.*\])$/.test(wanted)) return undefined;
  const isNamed = wanted.includes("*") ? globTest(wanted) : (given: string) => `.${given}`.endsWith(`.${wanted}`);
  const portOf = (url: URL) => url.port || (url.protocol === "https:" ? "443" : "80");
  return (url) => isNamed(url.hostname) && (!port || port === portOf(url));
}

function pathTest(given: string): Test<Target> {
  const url = new URL(`http://host${given}`);
  const { path } = partsOf(url.href, url);
  if (!given.includes("*") && !url.search) {
    const directory = path.replace(/\/?$/, "/");
    return ({ parts }) => `${parts.path}/`.startsWith(directory);
  }
  const matches = globTest(path + url.search);
  return ({ parts, parsed }) => matches(parts.path) || matches(parts.path + parsed?.search);
}

function targetTest(pattern: Pattern): Test<Target> {
  const regex = regexTest(pattern);
  if (regex) return ({ url }) => regex(url);
  const text = pattern as string;
  const refuse = () =>
    invalid(`${quote(text)} is not a host, a directory or a pattern with *; a regular expression starts with "re:"`);
  if (!text || /[\\^|]|\$$/.test(text)) throw refuse();
  // "*.pdf" could be a suffix or a top-level domain, and "*logout*" could be anywhere.
  if (/^\*(?!\.[^/]+[./:])/.test(text)) {
    const matches = globTest(text);
    const isEnding = text.startsWith("*.");
    return ({ url, parsed, parts }) =>
      matches(parts.site + parts.path) || matches(isEnding ? (parsed?.hostname ?? "") : url);
  }
  const [, scheme, host, path] = /^(?:([a-z][a-z\d+.-]*:)\/\/)?([^/]*)(.*)$/is.exec(text) as string[];
  const isHost = host ? hostTest(host) : () => true;
  if (!isHost) throw refuse();
  const isPath = path ? pathTest(path) : () => true;
  return (target) => {
    const { parsed } = target;
    return !!parsed && (!scheme || parsed.protocol === scheme.toLowerCase()) && isHost(parsed) && isPath(target);
  };
}

/** Gives the first of the patterns that a target matches. */
export function patternFinder(patterns: Pattern[]): (target: Target) => Pattern | undefined {
  const tests = patterns.map(targetTest);
  return (target) => patterns.find((_, index) => tests[index](target));
}
