// Captures cross from the scan to the page as plain numbers, since as many small objects would be slow to clone.

/** What a capture's request was, as far as links care. */
export const ASKED = { get: 0, other: 1, head: 2 };

/** The rows of one capture that has several. */
export interface CaptureRows {
  rows: ArrayLike<number>;
  /** -1 if it has none. */
  request: number;
  response: number;
  /** One of `ASKED`. */
  asked: number;
}

export function packCapture({ rows, request, response, asked }: CaptureRows, packed: number[]): void {
  packed.push(request, response, asked, rows.length);
  for (let at = 0; at < rows.length; at++) packed.push(rows[at]);
}

export function* unpackCaptures(packed: Int32Array): Generator<CaptureRows> {
  for (let at = 0; at < packed.length; at += 4 + packed[at + 3]) {
    const rows = packed.subarray(at + 4, at + 4 + packed[at + 3]);
    yield { request: packed[at], response: packed[at + 1], asked: packed[at + 2], rows };
  }
}
