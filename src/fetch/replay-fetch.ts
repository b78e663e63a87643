import type { Archive } from "../archive/archive.ts";
import { ignore, unlessAborted } from "../io/async/iterate.ts";
import { WarcError } from "../io/errors.ts";
import { canChangeServer, OpenRedirects, RedirectChain } from "./redirect-chain.ts";
import type { Hop } from "./redirects.ts";
import { firstHop, followRedirects } from "./redirects.ts";
import { notArchived } from "./replay/miss.ts";
import type { ReplayOptions } from "./replay/replayer.ts";
import { Replayer } from "./replay/replayer.ts";
import { toAnswer, toWanted } from "./replay/stored-answer.ts";
import { toRequest } from "./request.ts";
import { toResponse, withIntegrity } from "./response.ts";

/**
 * A drop-in `fetch` that answers from an archive and never touches the network. It matches method, URL and request
 * body, gives the answers of the latest run in the order they came, and follows recorded redirects. Each function that
 * it returns starts from the first answer. A miss rejects with the code `not-archived`, and names the nearest capture.
 *
 * ```ts
 * const fetch = replayFetch(await openArchive(file), { ignoreParams: ["nonce"] });
 * const page = await (await fetch("https://example.com/")).text();
 * ```
 */
export function replayFetch(archive: Archive, options: ReplayOptions = {}): typeof fetch {
  if (!archive?.catalog) throw new WarcError("invalid-argument", "replayFetch takes what `await openArchive(…)` gives");
  const replayer = new Replayer(archive, options);
  const redirects = new OpenRedirects();
  return async (input, init) => {
    const request = toRequest(input, init);
    const { signal, redirect } = request;
    const chain = new RedirectChain(request);
    async function answer(hop: Hop<Uint8Array>) {
      signal.throwIfAborted();
      const wanted = toWanted(hop, hop.body);
      const choice = await replayer.choose(wanted, chain);
      if (!choice) throw await notArchived(replayer, wanted, options);
      return toAnswer(choice, hop, (record) => archive.resolve(record));
    }
    const hasBody = canChangeServer(request.method);
    const body = hasBody ? new Uint8Array(await unlessAborted(request.arrayBuffer(), signal)) : undefined;
    const send = (hop: Hop<Uint8Array>) => redirects.pass(chain, hop, () => answer(hop));
    const final = await unlessAborted(followRedirects(firstHop(request, body), { redirect }, send, ignore), signal);
    return withIntegrity(toResponse(final.body?.(signal), final), request.integrity);
  };
}
