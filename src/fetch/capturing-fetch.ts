import { newRunId } from "../captures/run-stamp.ts";
import { Redactor } from "../captures/secrets/redactor.ts";
import type { CaptureSink } from "../codec/writer.ts";
import type { ArchiveCache } from "./call.ts";
import { Call } from "./call.ts";
import type { CaptureOptions } from "./capture-options.ts";
import { withIntegrity } from "./response.ts";
import type { Transport } from "./transport.ts";

/** A `fetch` that sends through `transport`, and stores every hop in `sink`. */
export function capturingFetch(
  sink: CaptureSink,
  transport: Transport,
  options: CaptureOptions,
  cache?: ArchiveCache,
): typeof fetch {
  const shared = { sink, options, cache, redactor: new Redactor(options), writes: new Set<Promise<unknown>>() };
  return async (input, init) => {
    sink.throwIfFailed();
    const given = { input, init, request: new Request(input, init) };
    const route = transport(given);
    sink.run ??= { id: newRunId(), calls: 0 };
    const call = new Call(shared, given, route, { run: sink.run.id, call: sink.run.calls++ });
    const response = await new Promise<Response>((resolve, reject) =>
      sink.captures.run((hurry) => call.run(hurry, resolve, reject)),
    );
    const { integrity } = given.request;
    return integrity ? withIntegrity(response, integrity) : response;
  };
}
