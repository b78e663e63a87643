/** What a job in a worker is given besides its input. */
export interface JobContext<Update = never> {
  signal: AbortSignal;
  report(update: Update): void;
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
