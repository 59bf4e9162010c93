// The page: it joins the stream to the world, the renderer and the panel.

import { Camera, bestAxis } from "./camera.js";
import { colouring } from "./colours.js";
import { Controls, element } from "./controls.js";
import { fieldRow, keyRow } from "./legend.js";
import { Link } from "./link.js";
import { Plot, brief } from "./plots.js";
import { Renderer } from "./render.js";
import { World, decode, lengthOf } from "./world.js";

/** @import { Key } from "./colours.js" */

/** The most frames that are asked for in a second. A page that draws fewer is sent fewer. */
const RATE = 60;
/** The thickness of a slice, in typical radii. */
const SLICE = 3;

const canvasOf = (/** @type {string} */ id) => /** @type {HTMLCanvasElement} */ (document.getElementById(id));
const whole = (/** @type {number} */ count) => count.toLocaleString("en");
const isEndless = (/** @type {World} */ { header, scene }) => header.end === null || (header.steerable && header.end > 1e4 * scene.pace);

/** @type {(id: string, text: string) => void} */
function write(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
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
  #notice = { text: "", until: 0 };
  #plots = ["gvt", "clocks", "rollbacks"].map((id) => new Plot(canvasOf(id), id !== "gvt"));
  /** Since the rates were last shown. */
  #traffic = { since: 0, frames: 0, updates: 0, bytes: 0, rolledBack: /** @type {number[]} */ ([]) };
  #lastTick = 0;

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.renderer = new Renderer(gl);
    this.controls = new Controls(this);
    this.link = new Link((frame) => this.#receive(frame));
    this.canvas.addEventListener("webglcontextlost", () => this.tell("the graphics were reset: load the page again", Infinity));
    requestAnimationFrame((now) => this.#tick(now / 1000));
    // A tab that is out of sight draws no frames.
    setInterval(() => this.#showState(), 200);
  }

  /** @param {object} command */
  command(command) {
    this.link.send({ command });
  }

  pause() {
    if (this.world?.header.steerable) this.command({ pause: !this.world.header.paused });
    else this.link.send({ hold: (this.#isHeld = !this.#isHeld) });
    this.isStale = true;
  }

  fit() {
    const axis = element("axis").value;
    this.camera.axis = axis && this.world?.scene.domain.dim === 3 ? Number(axis) : null;
    if (this.world) this.camera.fit(this.world.scene);
    this.cut();
  }

  /** Takes the slice from its controls. It lies across the line of sight, or in perspective across y. */
  cut() {
    const [scene, axis] = [this.world?.scene, this.camera.axis ?? 1];
    const middle = (scene?.domain.size[axis] ?? 0) * Number(element("depth").value);
    const isCut = scene?.domain.dim === 3 && element("slice").checked;
    this.camera.slice = isCut ? [axis, middle - (SLICE / 2) * scene.radius, middle + (SLICE / 2) * scene.radius] : null;
    element("depth").disabled = !isCut;
    this.moved();
  }

  moved() {
    this.#hasMoved = this.isStale = true;
  }

  /** Shows a message for a few seconds. @param {string} text */
  tell(text, seconds = 4) {
    this.#notice = { text, until: performance.now() / 1000 + seconds };
    this.#showState();
  }

  savePicture() {
    if (!this.world) return;
    // What has been drawn is gone once the browser has shown it.
    this.#draw(this.world);
    const download = `warpball-t${Number(this.world.header.time.toPrecision(5))}.png`;
    Object.assign(document.createElement("a"), { href: this.canvas.toDataURL("image/png"), download }).click();
  }

  /** @param {ArrayBuffer} buffer */
  #receive(buffer) {
    const [before, frame] = [this.world, decode(buffer, this.world?.scene ?? null)];
    const { header, scene, updates } = frame;
    if (before && header.decisions !== before.header.decisions) this.tell(header.outcome);
    if (!this.world || header.scene) {
      this.world = Object.assign(new World(frame), before && { gauges: before.gauges, undone: before.undone });
      if (!before && scene.species.length > 1) element("colour").value = "species";
      if (!before) element("axis").value = String(bestAxis(scene) ?? "");
      this.controls.offer(scene, header);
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

  /** @param {World} world */
  #draw(world) {
    const { key, tint } = colouring(world, element("colour").value);
    this.renderer.draw(world, this.camera, { tint, borders: element("borders").checked, bonds: element("bonds").checked });
    this.#describe(world, key);
  }

  /** @param {number} now In seconds. */
  #tick(now) {
    const { canvas, camera, world } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.max(1, Math.round(side * devicePixelRatio)));
    if (width !== camera.width || height !== camera.height) {
      for (const sized of [canvas, camera]) Object.assign(sized, { width, height });
      this.moved();
    }
    if (this.#hasMoved) {
      const [method, order] = [element("method").value, element("colour").value === "order"];
      this.#hasMoved = !this.link.send({ view: { camera: camera.describe(), rate: RATE, method, order } });
    }
    if (world && (this.isStale || world.unsettled.size > 0)) {
      world.settle(now - this.#lastTick);
      this.#draw(world);
      if (this.drawn !== world.header.frame) this.link.send({ drawn: (this.drawn = world.header.frame) });
      this.isStale = false;
    }
    if (world && this.link.closed === null && now - this.#traffic.since >= 0.5) this.#measure(world, now);
    this.#showState();
    this.#lastTick = now;
    requestAnimationFrame((next) => this.#tick(next / 1000));
  }

  #showState() {
    const header = this.world?.header;
    const [state, sentence] = this.link.state(header, this.#isHeld, !this.world || isEndless(this.world));
    element("state").dataset.state = state;
    write("state", sentence);
    write("message", performance.now() / 1000 < this.#notice.until ? this.#notice.text : "");
    this.controls.enable(this.link.closed === null && !header?.ending, !header?.ended);
  }

  /** @param {World} world @param {Key} key */
  #describe(world, key) {
    const { header, scene, gauges, field } = world;
    const [sides, sectors, { place }] = [scene.domain.size.slice(0, scene.domain.dim), world.sector(), header];
    write("about", `${whole(header.count)} ${scene.noun} in a box of ${sides.map(brief).join(" × ")}${header.steerable ? "" : ", a batch run"}`);
    write("time", header.time > 0 && header.time < 1e-20 ? "0" : header.time.toPrecision(5));
    write("end", isEndless(world) ? "" : ` of ${brief(header.end ?? 0)}`);
    write("pause", header.paused || this.#isHeld ? "Play" : header.steerable ? "Pause" : "Hold");
    write("pace-shown", `${brief(header.pace ?? 0)} a second`);
    write("sectors", `${sectors} sector${sectors > 1 ? "s" : ""}`);
    write("drawn", `${whole(this.renderer.drawn)} of ${whole(header.count)}`);
    write("collisions", place ? "not saved" : whole(gauges.collisions));
    if (place) write("frame", `frame ${whole(place.index + 1)} of ${place.is_counted ? "" : "at least "}${whole(place.count)}`);
    if (place) element("seek").max = String(place.count - 1);
    if (place && !this.controls.isSeeking) element("seek").value = String(place.index);
    if (document.activeElement !== element("pace")) element("pace").value = String(Math.log2((header.pace ?? 1) / scene.pace));

    const rows = this.renderer.drawn > 0 ? [keyRow(element("colour").value, key)] : [];
    if (field) {
      const peak = ((this.renderer.peak * field.top) / 255) * (field.cells.length / sides.reduce((a, b) => a * b));
      rows.push(fieldRow(whole(field.count), peak));
    }
    element("legend").replaceChildren(...rows);
    element("workers").replaceChildren(...(gauges.workers.length ? [keyRow("worker", { kinds: gauges.workers.map((_, at) => String(at)) })] : []));
  }

  /** @param {World} world @param {number} now */
  #measure({ header, gauges: { workers } }, now) {
    const { since, frames, updates, bytes, rolledBack } = this.#traffic;
    const isStill = header.paused || header.ended || this.#isHeld;
    if (frames === 0 && !isStill) return;
    const totals = workers.map((worker) => worker.rolled_back);
    this.#traffic = { since: now, frames: 0, updates: 0, bytes: 0, rolledBack: isStill ? [] : totals };
    write("updates", brief(Math.round(updates / (now - since))));
    write("traffic", `${brief(bytes / (now - since) / 1000)} kB/s`);
    write("frames", brief(Math.round((10 * frames) / (now - since)) / 10));
    if (isStill) return;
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
else write("state", "This browser has no WebGL 2: switch it on, or use another browser.");
