import { KiB, NO_BYTES } from "../bytes.ts";
import binary from "../kernel-inflater.generated.js";
import type { DeflateInput, Inflated, Inflater } from "./inflater.ts";
import { instantiate } from "./instantiate.ts";
import {
  ENDED,
  INPUT,
  INPUT_SIZE,
  NEEDS_INPUT,
  OUTPUT,
  OUTPUT_FULL,
  OUTPUT_SIZE,
  STATE,
  STATE_SIZE,
  WINDOW,
} from "./layout.ts";

interface Functions {
  restart(): void;
  inflate(input: number, inputEnd: number, history: number, made: number, limit: number): number;
  inputAt(): number;
  outputSize(): number;
  crc32(start: number, end: number, previous: number): number;
  find(start: number, end: number, word: number): number;
}

/** By status, from the first that is a fault. */
const FAULTS = ["block type", "stored length", "code lengths", "symbol", "distance"];
/** Input is copied in from this much on, and then twice as much each time, since often little of it is needed. */
const FIRST_LOAD = 16 * KiB;
/** The most input and output in one step of a resumed stream. */
const STEP = INPUT_SIZE;

/** Undefined where WebAssembly cannot be compiled. */
export function kernelInflater(): Inflater | undefined {
  const kernel = instantiate<Functions>(binary);
  if (!kernel) return undefined;
  const { bytes: memory, restart, inflate, inputAt, outputSize, crc32, find } = kernel;
  const { buffer } = memory;
  /** Whose bytes are at INPUT, and which of them. */
  let loadedFor: unknown;
  let loadedStart = 0;
  let loadedEnd = 0;

  function load(owner: unknown, bytes: Uint8Array, start: number, size: number): void {
    [loadedFor, loadedStart, loadedEnd] = [owner, start, Math.min(start + size, bytes.length)];
    memory.set(bytes.subarray(start, loadedEnd), INPUT);
  }

  function outcome(status: number): Inflated {
    const end = inputAt() - INPUT + loadedStart;
    const bytes = new Uint8Array(buffer, OUTPUT, outputSize());
    if (status > OUTPUT_FULL) return { state: "bad", end, bytes, fault: `invalid ${FAULTS[status - OUTPUT_FULL - 1]}` };
    return { state: status === ENDED ? "ended" : status === NEEDS_INPUT ? "cut" : "full", end, bytes };
  }

  function open(bytes: Uint8Array, expectedUse = 0): DeflateInput {
    let loadSize = Math.min(FIRST_LOAD + expectedUse, INPUT_SIZE);
    function loadFrom(start: number): void {
      load(input, bytes, start, loadSize);
      loadSize = Math.min(loadSize * 2, INPUT_SIZE);
    }
    const isLoaded = (at: number) => loadedFor === input && at >= loadedStart && at + 4 <= loadedEnd;
    const addressOf = (at: number) => INPUT + at - loadedStart;
    const input: DeflateInput = {
      inflate(start, limit) {
        if (!isLoaded(start)) loadFrom(start);
        restart();
        for (let at = start, made = 0; ; made = outputSize()) {
          const status = inflate(
            addressOf(at),
            addressOf(Math.max(loadedEnd, at)),
            0,
            made,
            Math.min(limit, OUTPUT_SIZE),
          );
          if (status !== NEEDS_INPUT || loadedEnd >= bytes.length) return outcome(status);
          at = inputAt() - INPUT + loadedStart;
          loadFrom(at);
        }
      },
      find(word, start, wantedEnd) {
        const end = Math.min(wantedEnd, bytes.length);
        for (let at = start; at + 4 <= end; at = loadedEnd - 3) {
          if (!isLoaded(at)) loadFrom(at);
          const found = find(addressOf(at), addressOf(Math.min(end, loadedEnd)), word);
          if (found >= 0) return found - INPUT + loadedStart;
        }
        return -1;
      },
    };
    return input;
  }

  function resumable(): (input: Uint8Array) => Inflated {
    const state = new Uint8Array(STATE_SIZE);
    let history: Uint8Array = NO_BYTES;
    let loadSize = FIRST_LOAD;
    return (input) => {
      load(undefined, input, 0, loadSize);
      memory.set(state, STATE);
      memory.set(history, OUTPUT - history.length);
      const result = outcome(inflate(INPUT, INPUT + loadedEnd, history.length, 0, STEP));
      state.set(memory.subarray(STATE, STATE + STATE_SIZE));
      const end = OUTPUT + result.bytes.length;
      history = memory.slice(Math.max(end - WINDOW, OUTPUT - history.length), end);
      loadSize = Math.min(FIRST_LOAD + result.end * 2, STEP);
      return result.state === "cut" && loadedEnd < input.length ? { ...result, state: "full" } : result;
    };
  }

  return {
    isKernel: true,
    open,
    resumable,
    crc32(bytes, previous = 0) {
      if (bytes.buffer === buffer) return crc32(bytes.byteOffset, bytes.byteOffset + bytes.length, previous) >>> 0;
      let crc = previous;
      for (let at = 0; at < bytes.length; at += STEP) {
        load(undefined, bytes, at, STEP);
        crc = crc32(INPUT, INPUT + loadedEnd - at, crc);
      }
      return crc >>> 0;
    },
  };
}
