import { hasGlobalDispatcher, ownRouteOf } from "../../fetch/dispatchers.ts";
import { overFetch } from "../../fetch/over-fetch.ts";
import type { RecordingOptions } from "../../fetch/recording-fetch.ts";
import type { Transport } from "../../fetch/transport.ts";
import { WarcError } from "../../io/errors.ts";
import type { Connector } from "./connect.ts";
import { overSockets, type TransportOptions } from "./transport.ts";

/** An archive's own client, unless it was given a `fetch`, or the caller has told the runtime's to go another way. */
export function archiveTransport(connector: Connector, options: TransportOptions & RecordingOptions): Transport {
  const viaSockets = overSockets(connector, options);
  const viaFetch = overFetch(options.fetch ?? ((input, init) => fetch(input, init)), options);
  return (given) => {
    // An archive's own proxy comes before a global dispatcher.
    const needsFetch = options.fetch || (given && ownRouteOf(given)) || (!options.proxy && hasGlobalDispatcher());
    if (!needsFetch) return viaSockets(given);
    if (options.fidelity === "wire")
      throw new WarcError(
        "invalid-argument",
        'a dispatcher or client hides the bytes that fidelity "wire" stores; use the proxy option',
      );
    const route = viaFetch(given);
    return {
      send(hop, signal) {
        const headers = new Headers(hop.headers);
        if (options.userAgent && !headers.has("user-agent")) headers.set("user-agent", options.userAgent);
        return route.send({ ...hop, headers }, signal);
      },
    };
  };
}
