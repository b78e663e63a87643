/** What a job in a worker is given besides its input. */
export interface JobContext<Update = never> {
  signal: AbortSignal;
  report(update: Update): void;
}

export function messageOf(error: unknown): string {
  // Only `warc-streams view` serves files to this page.
  const { code, cause } = Object(error);
  if (code === "source-failed")
    return cause ? "the command that serves the file has stopped" : "the file has changed or gone";
  return error instanceof Error ? error.message : String(error);
}
