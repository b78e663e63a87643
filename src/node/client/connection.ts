import type { Socket } from "node:net";
import { Disconnected } from "../../fetch/failures.ts";
import { Channel } from "../../io/async/channel.ts";
import { WarcError } from "../../io/errors.ts";
import { MiB, plainView } from "../../platform/bytes.ts";

/** Reading pauses while this much is waiting. */
const HIGH_WATER = MiB;

/** A socket as bytes to pull. An error comes after all the bytes before it. */
export class Connection {
  readonly socket: Socket;
  /** Whether it has ended or failed. */
  isSpoiled = false;
  /** Whether its host has a public address. Undefined behind a proxy, which alone knows. */
  isPublic?: boolean;
  readonly #chunks = new Channel<Uint8Array>();
  #returned?: Uint8Array;
  #waiting = 0;
  #writeFailure?: Error | null;

  constructor(socket: Socket) {
    this.socket = socket;
    // A failed write would destroy the socket, and with it an answer that came early, such as 413.
    const write = socket._write;
    socket._write = (bytes, encoding, done) =>
      write.call(socket, bytes, encoding, (error) => {
        this.#writeFailure ??= error;
        done();
      });
    socket.on("data", (data: Uint8Array) => {
      this.#waiting += data.length;
      this.#chunks.put(plainView(data));
      if (this.#waiting > HIGH_WATER) socket.pause();
    });
    const end = (error?: unknown) => {
      this.isSpoiled = true;
      if (error instanceof Error) this.#chunks.fail(error);
      else this.#chunks.close();
    };
    socket.on("end", end).on("error", end).on("close", end);
    socket.on("timeout", () => this.destroy(new WarcError("timeout", "the server has gone silent")));
  }

  get isReusable(): boolean {
    return !this.isSpoiled && !this.#returned && this.#chunks.size === 0;
  }

  /** The next bytes, or undefined when the server has closed. */
  async read(): Promise<Uint8Array | undefined> {
    const returned = this.#returned;
    this.#returned = undefined;
    if (returned) return returned;
    if (this.#waiting <= HIGH_WATER && this.socket.isPaused()) this.socket.resume();
    const { value } = await this.#chunks.next();
    this.#waiting -= value?.length ?? 0;
    return value;
  }

  unread(bytes: Uint8Array): void {
    if (bytes.length) this.#returned = bytes;
  }

  write(bytes: Uint8Array): Promise<void> {
    return new Promise((resolve, reject) =>
      this.socket.write(bytes, (error) =>
        error || this.#writeFailure ? reject(error ?? this.#writeFailure) : resolve(),
      ),
    );
  }

  destroy(reason?: unknown): void {
    this.isSpoiled = true;
    this.#chunks.fail(reason ?? new Disconnected("the connection was closed"));
    this.socket.destroy();
  }

  /** Gives the socket up, for TLS or a WebSocket to take over. */
  detach(): Socket {
    this.socket.setTimeout(0);
    Reflect.deleteProperty(this.socket, "_write");
    return this.socket.removeAllListeners("data").removeAllListeners("timeout");
  }
}
