// The page: it joins the stream to the world, the renderer and the panel.

import { Camera } from "./camera.js";
import { Controls, element } from "./controls.js";
import { Plot, brief } from "./plots.js";
import { DENSITIES, FASTEST, KINDS, Renderer, SPEEDS } from "./render.js";
import { World, decode, lengthOf } from "./world.js";

/** The most frames that are asked for in a second. A page that draws fewer is sent fewer. */
const RATE = 60;
const MOST_IN_LEGEND = 12;

const canvasOf = (/** @type {string} */ id) => /** @type {HTMLCanvasElement} */ (document.getElementById(id));
const whole = (/** @type {number} */ count) => count.toLocaleString("en");

/** @type {(id: string, text: string) => void} */
function write(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

/** A row of the legend. Text stays text, and a list of colours is a swatch. @param {(string | string[])[]} parts */
function legendRow(parts) {
  const row = document.createElement("div");
  for (const part of parts) {
    const made = row.appendChild(document.createElement(typeof part === "string" ? "span" : "i"));
    if (typeof part === "string") made.textContent = part;
    else made.style.background = part.length > 1 ? `linear-gradient(90deg, ${part})` : part[0];
    made.className = typeof part !== "string" && part.length > 1 ? "ramp" : "";
  }
  return row;
}

export class Page {
  canvas = canvasOf("view");
  camera = new Camera();
  /** @type {?World} */
  world = null;
  /** Whether the picture must be drawn again. */
  isStale = false;
  /** The number of the last frame that was drawn. */
  drawn = 0;
  #hasMoved = true;
  /** A batch run cannot be paused, but its picture can. */
  #isHeld = false;
  #closed = "";
  #notice = { text: "", until: 0 };
  #plots = ["gvt", "clocks", "rollbacks"].map((id) => new Plot(canvasOf(id), id !== "gvt"));
  /** Since the rates were last shown. */
  #traffic = { since: 0, frames: 0, updates: 0, bytes: 0, rolledBack: /** @type {number[]} */ ([]) };
  #lastTick = 0;

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.renderer = new Renderer(gl);
    this.controls = new Controls(this);
    this.socket = new WebSocket(new URL("stream", location.href.replace(/^http/, "ws")));
    this.socket.binaryType = "arraybuffer";
    this.socket.onmessage = ({ data }) => this.#receive(data);
    this.socket.onclose = ({ reason }) => {
      this.#closed = reason || (this.world ? "the connection was lost" : "cannot connect: the run has ended, or has all the viewers that it takes");
    };
    this.canvas.addEventListener("webglcontextlost", () => (this.#closed = "the graphics were reset: load the page again"));
    requestAnimationFrame((now) => this.#tick(now / 1000));
  }

  /** @param {object} message */
  #send(message) {
    if (this.socket.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(message));
  }

  /** @param {object} command */
  command(command) {
    this.#send({ command });
  }

  pause() {
    if (this.world?.header.steerable) this.command({ pause: !this.world.header.paused });
    else this.#isHeld = !this.#isHeld;
    this.isStale = true;
  }

  fit() {
    if (this.world) this.camera.fit(this.world.scene);
    this.moved();
  }

  moved() {
    this.#hasMoved = this.isStale = true;
  }

  /** Shows a message for a few seconds. @param {string} text */
  tell(text) {
    this.#notice = { text, until: this.#lastTick + 4 };
  }

  /** @param {ArrayBuffer} buffer */
  #receive(buffer) {
    const [before, frame] = [this.world, decode(buffer, this.world?.scene ?? null)];
    const { header, scene, updates } = frame;
    if (before && header.decisions !== before.header.decisions) this.tell(header.outcome);
    if (!this.world || header.scene) {
      this.world = Object.assign(new World(frame), before && { gauges: before.gauges });
      if (!before && scene.species.length > 1) element("colour").value = "species";
      this.controls.offer(scene, header.steerable);
      if (before?.scene.domain.dim === scene.domain.dim) this.camera.length = lengthOf(scene);
      else this.fit();
    }
    const loss = Number(element("loss").value);
    this.world.apply({ ...frame, updates: loss > 0 ? updates.filter(() => Math.random() >= loss) : updates });
    this.#traffic.frames++;
    this.#traffic.updates += updates.length;
    this.#traffic.bytes += buffer.byteLength;
    this.isStale = true;
  }

  /** @param {number} now In seconds. */
  #tick(now) {
    const { canvas, camera, world } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.max(1, Math.round(side * devicePixelRatio)));
    if (width !== camera.width || height !== camera.height) {
      for (const sized of [canvas, camera]) Object.assign(sized, { width, height });
      this.moved();
    }
    if (this.#hasMoved && !this.#isHeld && this.socket.readyState === WebSocket.OPEN) {
      this.#send({ view: { camera: camera.describe(), rate: RATE, method: element("method").value } });
      this.#hasMoved = false;
    }
    if (world && (this.isStale || world.unsettled.size > 0)) {
      world.settle(now - this.#lastTick);
      this.renderer.draw(world, camera, { colour: element("colour").value, borders: element("borders").checked });
      this.#describe(world);
      if (!this.#isHeld && this.drawn !== world.header.frame) this.#send({ drawn: (this.drawn = world.header.frame) });
      this.isStale = false;
    }
    if (world && !this.#closed && now - this.#traffic.since >= 0.5) this.#measure(world, now);
    if (this.#closed) for (const id of ["pause", "step", "pace"]) element(id).disabled = true;
    const standing = !world ? "Connecting…" : world.header.ended ? "the end" : "";
    write("message", this.#closed || (now < this.#notice.until ? this.#notice.text : standing));
    this.#lastTick = now;
    requestAnimationFrame((next) => this.#tick(next / 1000));
  }

  /** @param {World} world */
  #describe(world) {
    const { header, scene, gauges, field } = world;
    const [sides, sectors] = [scene.domain.size.slice(0, scene.domain.dim), world.sector()];
    write("about", `${whole(header.count)} ${scene.noun} in a box of ${sides.map(brief).join(" × ")}${header.steerable ? "" : ", a batch run"}`);
    write("time", header.time > 0 && header.time < 1e-20 ? "0" : header.time.toPrecision(5));
    write("end", header.end === null || header.end > 1e4 * scene.pace ? "" : ` of ${brief(header.end)}`);
    write("pause", header.paused || this.#isHeld ? "Play" : header.steerable ? "Pause" : "Hold");
    write("pace-shown", `${brief(header.pace ?? 0)} a second`);
    write("sectors", `${sectors} sector${sectors > 1 ? "s" : ""}`);
    write("drawn", `${whole(this.renderer.drawn)} of ${whole(header.count)}`);
    write("collisions", scene.actions.includes("rewind") ? "not saved" : whole(gauges.collisions));
    element("warp").hidden = scene.actions.includes("rewind");
    element("step").hidden = element("pacing").hidden = !header.steerable;
    element("pace").disabled = header.pace_is_fixed;
    if (document.activeElement !== element("pace")) element("pace").value = String(Math.log2((header.pace ?? 1) / scene.pace));

    const colour = element("colour").value;
    const names = colour === "species" ? scene.species : Array.from({ length: sectors }, (_, sector) => String(sector));
    const kinds = names.slice(0, MOST_IN_LEGEND).flatMap((name, index) => [[KINDS[index % KINDS.length]], name]);
    const rows = this.renderer.drawn > 0 ? [colour === "speed" ? ["speed 0", SPEEDS, brief(FASTEST * scene.speed)] : [colour, ...kinds]] : [];
    if (field) {
      const peak = ((this.renderer.peak * field.top) / 255) * (field.cells.length / sides.reduce((a, b) => a * b));
      rows.push([`number density of the ${whole(field.count)} too small to send: 0`, DENSITIES, brief(peak)]);
    }
    element("legend").replaceChildren(...rows.map(legendRow));
  }

  /** @param {World} world @param {number} now */
  #measure({ header, gauges: { workers } }, now) {
    const { since, frames, updates, bytes, rolledBack } = this.#traffic;
    if (frames === 0 && !header.paused && !header.ended) return;
    const totals = workers.map((worker) => worker.rolled_back);
    this.#traffic = { since: now, frames: 0, updates: 0, bytes: 0, rolledBack: totals };
    write("updates", brief(Math.round(updates / (now - since))));
    write("traffic", `${brief(bytes / (now - since) / 1000)} kB/s`);
    write("frames", brief(Math.round((10 * frames) / (now - since)) / 10));
    if (header.paused || header.ended) return;
    const sum = (/** @type {number[]} */ values) => values.reduce((a, b) => a + b, 0);
    const [leads, processed] = [workers.map((worker) => worker.lead), sum(workers.map((worker) => worker.processed))];
    const rates = totals.map((total, index) => Math.max(0, total - (rolledBack[index] ?? total)) / (now - since));
    this.#plots[0].add(now, [header.time], brief(header.time));
    this.#plots[1].add(now, leads, brief(Math.max(0, ...leads)));
    this.#plots[2].add(now, rates, `${brief(Math.round(sum(rates)))} (${(100 * (sum(totals) / processed || 0)).toFixed(1)}%)`);
  }
}

const gl = canvasOf("view").getContext("webgl2", { alpha: false });
if (gl) Object.assign(window, { warpball: new Page(gl) });
else write("message", "This browser has no WebGL 2: switch it on, or use another browser.");
