// What the kernel and its callers agree on. This file is both TypeScript and AssemblyScript.

/** How far back a match may reach. */
export const WINDOW = 32 << 10;
/** Vector loads and stores may pass the end of their data by less than this. */
export const SLACK = 512;

// The inflater's memory. The state and the window are enough to resume a stream.
export const STATE = 64;
export const STATE_SIZE = 352;
export const INPUT = 64 << 10;
export const INPUT_SIZE = 512 << 10;
/** The window of a resumed stream goes just before it. */
export const OUTPUT = INPUT + INPUT_SIZE + SLACK + WINDOW;
export const OUTPUT_SIZE = 8 << 20;
export const INFLATER_MEMORY = OUTPUT + OUTPUT_SIZE + SLACK;

// The deflater's memory.
export const PLAIN = 1 << 20;
export const PLAIN_SIZE = 2 << 20;
export const PACKED = PLAIN + PLAIN_SIZE + SLACK;
export const DEFLATER_MEMORY = PACKED + PLAIN_SIZE + (64 << 10);

// Why inflating has stopped.
export const ENDED = 0;
export const NEEDS_INPUT = 1;
export const OUTPUT_FULL = 2;
export const BAD_BLOCK_TYPE = 3;
export const BAD_STORED_LENGTH = 4;
export const BAD_CODE_LENGTHS = 5;
export const BAD_SYMBOL = 6;
export const BAD_DISTANCE = 7;
