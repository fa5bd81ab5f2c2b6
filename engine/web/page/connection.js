// Carries bytes between a room's WebSocket and the module.

import { Screen } from "./client.js";

/** @import { Welcome } from "./types.js" */

export class Connection {
  /** @type {{ screen: Screen, welcome: Welcome } | null} */
  seat = null;
  /** @type {string | null} Why it is over. */
  ending = null;
  #socket;

  /**
   * @param {string} room
   * @param {(screen: Screen) => void} prepare Called once there is a seat.
   */
  constructor(room, prepare) {
    // A URL would swallow `..`, and the server could not say what is wrong with that code.
    const code = encodeURIComponent(room).replaceAll(".", "_");
    const address = new URL(`rooms/${code}/socket`, location.href);
    address.protocol = address.protocol.replace("http", "ws");
    this.#socket = new WebSocket(address);
    this.#socket.binaryType = "arraybuffer";
    this.#socket.onmessage = ({ data }) => {
      if (typeof data === "string") this.#sit(data, prepare);
      else this.seat?.screen.receive(performance.now(), new Uint8Array(data));
    };
    this.#socket.onclose = ({ reason }) => {
      const unreached = `cannot reach the server, or it needs --origin ${location.origin}`;
      this.close(reason || (this.seat ? "the connection was lost" : unreached));
    };
  }

  /**
   * @param {string} welcome
   * @param {(screen: Screen) => void} prepare
   */
  #sit(welcome, prepare) {
    try {
      const screen = new Screen(welcome, crypto.getRandomValues(new Uint8Array(16)));
      this.seat = { screen, welcome: JSON.parse(welcome) };
      prepare(screen);
    } catch (error) {
      this.close(String(error));
    }
  }

  /** @param {number} now */
  update(now) {
    if (!this.seat || this.#socket.readyState !== WebSocket.OPEN) return;
    const { screen } = this.seat;
    screen.update(now);
    for (let datagram; (datagram = screen.poll_transmit(now)); ) {
      this.#socket.send(/** @type {Uint8Array<ArrayBuffer>} */ (datagram));
    }
  }

  /** @param {string} ending */
  close(ending) {
    this.ending ??= ending;
    this.seat?.screen.free();
    this.seat = null;
    this.#socket.close();
  }
}
