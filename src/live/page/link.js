// The socket to the run, and what it tells of the run's state.

import { brief } from "./plots.js";

/** @import { Header } from "./world.js" */

/** The seconds without an answer, or without progress, after which a run is called stalled. */
const PATIENCE = 5;
const ENDINGS = new Map([["finished", "finished"], ["stopped", "stopped early"], ["failed", "stopped early by an error"]]);

const seconds = () => performance.now() / 1000;

export class Link {
  /** Why the socket has closed, once it has. @type {?string} */
  closed = null;
  /** The run's own time, and the seconds for which that has not moved. @type {{time: ?number, still: ?number}} */
  #pulse = { time: null, still: 0 };
  /** The pulses that have been asked for since anything was last heard. */
  #unanswered = 0;
  #heard = seconds();

  /** @param {(frame: ArrayBuffer) => void} receive */
  constructor(receive) {
    this.socket = new WebSocket(new URL("stream", location.href.replace(/^http/, "ws")));
    this.socket.binaryType = "arraybuffer";
    this.socket.onmessage = ({ data }) => {
      [this.#unanswered, this.#heard] = [0, seconds()];
      if (typeof data === "string") this.#pulse = JSON.parse(data);
      else receive(data);
    };
    this.socket.onclose = ({ reason }) => (this.closed = reason);
    setInterval(() => this.#unanswered++ < 20 && this.send({ pulse: null }), 500);
  }

  /** Says whether it could. @param {object} message */
  send(message) {
    if (this.socket.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(message));
    return this.socket.readyState === WebSocket.OPEN;
  }

  /** The name of the state, and a sentence on it. @param {Header | undefined} header @param {boolean} isHeld
   * @param {boolean} isEndless Whether the end is too far off to speak of. */
  state(header, isHeld, isEndless) {
    if (!header) {
      const said = ENDINGS.get(this.closed ?? "");
      if (said) return [said === "finished" ? said : "stopped", said];
      const refusal = `cannot connect: ${this.closed || "the run has ended, or has all the viewers that it takes"}`;
      return this.closed === null ? ["connecting", "connecting…"] : ["lost", refusal];
    }
    const time = this.closed === null && !header.place ? Math.max(header.time, this.#pulse.time ?? 0) : header.time;
    const share = header.place || isEndless || !header.end ? "" : `, ${Math.floor((100 * time) / header.end)}% done`;
    const [at, ending] = [`t = ${brief(Math.abs(time) < 1e-20 ? 0 : time)}${share}`, header.ending ?? this.closed ?? ""];
    if (ENDINGS.has(ending)) return [ending === "finished" ? ending : "stopped", `${ENDINGS.get(ending)} at ${at}`];
    if (this.closed !== null) return ["lost", `${this.closed || "the connection was lost"}, at ${at}`];
    const silence = seconds() - this.#heard;
    if (this.#unanswered > PATIENCE && silence > PATIENCE) return ["stalled", `stalled: no answer for ${Math.round(silence)} s, at ${at}`];
    if ((this.#pulse.still ?? 0) > PATIENCE) return ["stalled", `stalled: no progress for ${Math.round(this.#pulse.still ?? 0)} s, at ${at}`];
    if (header.place?.is_damaged) return ["stopped", `stopped early at ${at}: a frame cannot be read, and the terminal says why`];
    if (header.ended) return ["finished", `finished at ${at}`];
    if (isHeld) return ["held", `held at t = ${brief(header.time)}, while the run goes on: ${at}`];
    return header.paused ? ["paused", `paused at ${at}`] : ["running", `${header.place ? "playing" : "running"}: ${at}`];
  }
}
