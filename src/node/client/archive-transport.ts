import { hasGlobalDispatcher, ownRouteOf } from "../../fetch/dispatchers.ts";
import { overFetch } from "../../fetch/over-fetch.ts";
import type { Transport } from "../../fetch/transport.ts";
import { WarcError } from "../../io/errors.ts";
import type { Connector } from "./connect.ts";
import { overSockets, type TransportOptions } from "./transport.ts";

/** An archive's own client, unless the caller has told `fetch` to go another way. Then only `fetch` can send. */
export function archiveTransport(connector: Connector, options: TransportOptions): Transport {
  const viaSockets = overSockets(connector, options);
  const viaFetch = overFetch((input, init) => fetch(input, init), options);
  return (given) => {
    // An archive's own proxy comes before a global dispatcher.
    if (!ownRouteOf(given) && (options.proxy || !hasGlobalDispatcher())) return viaSockets(given);
    if (options.fidelity === "wire")
      throw new WarcError(
        "invalid-argument",
        'a dispatcher or client hides the bytes that fidelity "wire" stores; use the proxy option',
      );
    const { headers } = given.request;
    if (options.userAgent && !headers.has("user-agent")) headers.set("user-agent", options.userAgent);
    return { send: viaFetch(given).send };
  };
}
