import type { Answer, Recorder } from "./call.ts";
import { Call } from "./call.ts";
import type { CaptureOptions } from "./capture-options.ts";
import { firstHop, followRedirects } from "./redirects.ts";
import { BrokenChain } from "./replay/fetch-missing.ts";
import { toRequest } from "./request.ts";
import { hasNoBody, toResponse, withIntegrity } from "./response.ts";
import type { FetchArguments, Route, Transport } from "./transport.ts";
import { readUpload } from "./upload.ts";

async function respond(
  call: Call,
  route: Route,
  { request, init }: FetchArguments,
  options: CaptureOptions,
): Promise<Response> {
  const upload = await readUpload(request, init?.body, options, call.signal);
  const rules = { redirect: request.redirect, staysAtOrigin: route.staysAtOrigin };
  const follow = (): Promise<Answer> =>
    followRedirects(firstHop(request, upload), rules, (hop) => call.send(hop), call.pass).catch((error) => {
      if (!(error instanceof BrokenChain)) throw error;
      call.restart();
      return follow();
    });
  const final = await follow();
  if ("live" in final && !final.opaque && !hasNoBody(final.method, final.status))
    return toResponse(call.body(final), final, () => call.abandon(final));
  call.abandon(final);
  await call.allWritten();
  return "live" in final
    ? (final.opaque ?? toResponse(undefined, final))
    : toResponse(final.body?.(request.signal), final);
}

/** A `fetch` that sends through `transport`, and stores every hop. */
export function capturingFetch(recorder: Recorder, transport: Transport): typeof fetch {
  return async (input, init) => {
    const request = toRequest(input, init);
    const given = { input, init, request };
    const route = transport(given);
    const call = new Call(recorder, route, request);
    const response = await call.run(() => respond(call, route, given, recorder.options));
    return request.integrity ? withIntegrity(response, request.integrity) : response;
  };
}
