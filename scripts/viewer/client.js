// Starts warpball with a viewer, and connects to it without a browser.

import { spawn } from "node:child_process";
import { once } from "node:events";
import WebSocket from "ws";
import { decode } from "../../src/live/page/world.js";

/** @import { Frame, Scene } from "../../src/live/page/world.js" */
/** @typedef {ReturnType<import("../../src/live/page/camera.js").Camera["describe"]>} View */

/** Starts a command. `url` is its page, and `ended` its exit status and what it printed.
 * @param {string} binary @param {string[]} words */
export function launch(binary, words) {
  const child = spawn(binary, words, { stdio: ["ignore", "pipe", "pipe"] });
  let [stdout, stderr] = ["", ""];
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);
  child.stdout.on("data", (text) => (stdout += text));
  const ended = once(child, "close").then(([status]) => (process.off("exit", kill), { status, stdout, stderr }));
  /** @type {Promise<string>} */
  const url = new Promise((resolve, reject) => {
    child.stderr.on("data", (text) => {
      const found = /viewer: (\S+)\n/.exec((stderr += text));
      if (found) resolve(found[1]);
    });
    ended.then(() => reject(new Error(`${words.join(" ")} served no page:\n${stderr}`)), reject);
  });
  url.catch(() => {});
  return { url, ended, interrupt: () => (child.kill("SIGINT"), ended), signal: (/** @type {NodeJS.Signals} */ name) => child.kill(name) };
}

/** The JSON summary of a command that must succeed. @param {ReturnType<typeof launch>} command */
export async function summary({ ended }) {
  const { status, stdout, stderr } = await ended;
  if (status !== 0) throw new Error(`warpball ended with status ${status}:\n${stderr}`);
  return JSON.parse(stdout);
}

/** A viewer that says at once that it has drawn each frame. */
export class Client {
  /** @type {?Scene} */
  scene = null;
  bytes = 0;
  frames = 0;
  /** @type {Frame[]} */
  #waiting = [];

  /** @param {string} url @param {boolean} decodes Without it, frames are only counted. */
  constructor(url, decodes = true) {
    this.socket = new WebSocket(`${url.replace("http", "ws")}stream`, { origin: new URL(url).origin });
    this.socket.binaryType = "arraybuffer";
    this.socket.on("message", (/** @type {ArrayBuffer} */ buffer) => {
      this.bytes += buffer.byteLength;
      this.send({ drawn: ++this.frames });
      if (!decodes && this.scene) return;
      const frame = decode(buffer, this.scene);
      this.scene = frame.scene;
      this.#waiting.push(frame);
    });
  }

  /** @param {object} message */
  send(message) {
    this.socket.send(JSON.stringify(message));
  }

  /** Says how it looks, and gives the frame that answers. @param {View} camera @param {string} method */
  async look(camera, method, rate = 240) {
    if (this.socket.readyState === WebSocket.CONNECTING) await once(this.socket, "open");
    this.send({ view: { camera, method, rate } });
    return this.next();
  }

  async next() {
    while (this.#waiting.length === 0) await once(this.socket, "message", { signal: AbortSignal.timeout(60_000) });
    return /** @type {Frame} */ (this.#waiting.shift());
  }
}

/** Where a camera shows a point, in pixels from the top left. @param {View} view @param {number[]} point */
export function project({ eye, forward: f, up, fov, width, height }, point) {
  const right = [f[1] * up[2] - f[2] * up[1], f[2] * up[0] - f[0] * up[2], f[0] * up[1] - f[1] * up[0]];
  const along = (/** @type {number[]} */ axis) => axis.reduce((sum, part, d) => sum + part * (point[d] - eye[d]), 0);
  const perLength = height / (2 * Math.tan(fov / 2) * along(f));
  return { x: width / 2 + along(right) * perLength, y: height / 2 - along(up) * perLength, perLength };
}
