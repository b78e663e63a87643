// A caller can give `fetch` a way of its own to the network, often a proxy: a dispatcher in Node, a client in Deno.
// To miss it would show the caller's own address. A `Request` has no public way to tell of it, so this looks inside.

import { ignore } from "../io/async/iterate.ts";
import { WarcError } from "../io/errors.ts";
import { builtin } from "../platform/builtins.ts";
import type { FetchArguments } from "./transport.ts";

type Hidden = Record<string | symbol, unknown>;

const symbolNamed = (object: object, name: string) =>
  Object.getOwnPropertySymbols(object).find(({ description }) => description === name);
const hiddenValue = (object: object, name: string) => (object as Hidden)[symbolNamed(object, name) ?? ""];

const HANDOVER = Symbol.for("warc-streams.inspected");
let session: import("node:inspector").Session | undefined;

/** From Node 24 on it is a private field, which only the inspector can read. A session in the same thread answers at once. */
function privateDispatcher(request: Request): unknown {
  if (!session) {
    const opened = new (builtin("inspector") as typeof import("node:inspector")).Session();
    opened.connect();
    session = opened;
  }
  type Remote = { objectId?: string };
  const post = (method: string, parameters: object) => {
    let answer: { result: Remote; privateProperties?: { name: string; value: Remote }[] } | undefined;
    session?.post(method, parameters, (_, result) => (answer = result as typeof answer));
    return answer;
  };
  const box = { request, dispatcher: undefined };
  const objectGroup = HANDOVER.description;
  const evaluate = (member: string) =>
    post("Runtime.evaluate", { expression: `globalThis[Symbol.for("${objectGroup}")]${member}`, objectGroup })?.result
      .objectId;
  (globalThis as Hidden)[HANDOVER] = box;
  try {
    const fields = post("Runtime.getProperties", {
      objectId: evaluate(".request"),
      ownProperties: true,
    })?.privateProperties;
    const objectId = fields?.find(({ name }) => name === "#dispatcher")?.value.objectId;
    const functionDeclaration = "function (dispatcher) { this.dispatcher = dispatcher; }";
    if (objectId)
      post("Runtime.callFunctionOn", { objectId: evaluate(""), functionDeclaration, arguments: [{ objectId }] });
    return box.dispatcher;
  } finally {
    delete (globalThis as Hidden)[HANDOVER];
    session.post("Runtime.releaseObjectGroup", { objectGroup }, ignore);
  }
}

/** The `dispatcher` or `client` that a call was given, as settings for `fetch`. */
export function ownRouteOf({ input, init }: FetchArguments): { dispatcher?: unknown; client?: unknown } | undefined {
  const { dispatcher, client } = (init ?? {}) as Hidden;
  if (dispatcher || client) return dispatcher ? { dispatcher } : { client };
  if (!(input instanceof Request) || !builtin("fs")) return undefined;
  const refuse = (reason: string, cause?: unknown) =>
    new WarcError("invalid-argument", `${reason}; give fetch a URL and its settings instead`, { cause });
  if ("Deno" in globalThis) {
    if (typeof (hiddenValue(input, "request") as Hidden | undefined)?.clientRid !== "number") return undefined;
    throw refuse("a client inside a Request cannot be used");
  }
  try {
    const found = symbolNamed(input, "state") ? hiddenValue(input, "dispatcher") : privateDispatcher(input);
    return found ? { dispatcher: found } : undefined;
  } catch (cause) {
    throw refuse("without the inspector, there is no telling whether a Request has a dispatcher", cause);
  }
}

/** Whether Node's `fetch` has been given a global dispatcher that may do more than connect directly. */
export function hasGlobalDispatcher(): boolean {
  return [1, 2].some((version) => {
    const agent = (globalThis as Hidden)[Symbol.for(`undici.globalDispatcher.${version}`)] as Hidden | undefined;
    // That wrapper stands for the dispatcher of the next version.
    if (!agent || agent.constructor?.name === "Dispatcher1Wrapper") return false;
    const options = (hiddenValue(agent, "options") ?? {}) as Hidden;
    return (
      agent.constructor?.name !== "Agent" ||
      agent.dispatch !== Object.getPrototypeOf(agent).dispatch ||
      (hiddenValue(agent, "factory") as { name?: string } | undefined)?.name !== "defaultFactory" ||
      Object.values(options).some((value) => value !== undefined && value !== Infinity)
    );
  });
}
