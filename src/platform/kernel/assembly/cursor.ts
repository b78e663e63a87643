// Where the inflater is.

/** The address of the next bit of input, counted in bits. */
export let position = 0;
/** The address of the next byte of output. */
export let output: usize = 0;

export function moveTo(nextPosition: i32, nextOutput: usize): void {
  position = nextPosition;
  output = nextOutput;
}

/** The 32 bits from there on. Past the end of the input they are garbage, so check the position before they count. */
export function bitsAt(at: i32): i32 {
  return i32(load<u64>(at >>> 3) >>> u64(at & 7));
}
