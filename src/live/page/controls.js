// The mouse, the keys and the buttons.

import { addScaled, dot, scale, unit } from "./motion.js";

/** @import { Page } from "./main.js" */
/** @import { Vector } from "./motion.js" */
/** @import { Scene, World } from "./world.js" */

/** The speed of a kick, over the typical speed. */
const KICK = 12;
const ARROWS = new Map([["ArrowLeft", [-1, 0]], ["ArrowRight", [1, 0]], ["ArrowUp", [0, 1]], ["ArrowDown", [0, -1]]]);

/** Any element of the page. Few are inputs, but the type has what all of them need. @param {string} id */
export const element = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** The entity that a ray meets first. @param {World} world @param {Vector} eye @param {Vector} ray A unit vector. */
function picked(world, eye, ray) {
  let [id, nearest] = [-1, Infinity];
  for (const entity of world.entities.values()) {
    const to = addScaled(world.position(entity), eye, -1);
    const along = dot(to, ray);
    const isHit = !entity.gone && along > 0 && dot(to, to) - along ** 2 <= entity.radius ** 2;
    if (isHit && along < nearest) [id, nearest] = [entity.id, along];
  }
  return id < 0 ? null : id;
}

export class Controls {
  tool = "look";
  /** The buttons that the scene offers, by their keys. @type {Map<string, HTMLElement>} */
  #offered = new Map();

  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    element("pause").onclick = () => page.pause();
    element("step").onclick = () => page.command({ step: null });
    element("rewind").onclick = () => page.command({ decide: { action: "rewind" } });
    element("fit").onclick = () => page.fit();
    element("pace").oninput = () => page.command({ pace: (page.world?.scene.pace ?? 1) * 2 ** Number(element("pace").value) });
    element("method").onchange = () => page.moved();
    for (const id of ["colour", "borders"]) element(id).onchange = () => (page.isStale = true);
    addEventListener("keydown", (event) => this.#press(event));
    this.#followPointer(page.canvas);
  }

  /** Makes the buttons of the decisions that can be made. @param {Scene} scene @param {boolean} steerable */
  offer({ actions, addable, domain }, steerable) {
    /** @type {(name: string, label: string, act: () => void) => HTMLElement} */
    const button = (name, label, onclick) => {
      const made = Object.assign(document.createElement("button"), { id: name, textContent: label, onclick });
      this.#offered.set(name[0], Object.assign(made, { title: name[0].toUpperCase() }));
      return made;
    };
    this.#offered.clear();
    const tools = ["look", ...actions.filter((action) => action !== "rewind" && steerable)];
    element("tools").replaceChildren(...tools.map((tool) => button(tool, tool, () => this.#choose(tool))));
    const add = (/** @type {string} */ shape) => button(shape, `+ ${shape}`, () => this.page.command({ decide: { action: "add", shape } }));
    element("shapes").replaceChildren(...(steerable ? addable : []).map(add));
    element("operator").hidden = tools.length === 1;
    element("rewind").hidden = !(steerable && actions.includes("rewind"));
    element("hint").textContent = domain.dim === 2 ? "Drag to pan, scroll to zoom." : "Drag to orbit (shift: pan), scroll to zoom.";
    this.#choose(tools.includes(this.tool) ? this.tool : "look");
  }

  /** @param {string} tool */
  #choose(tool) {
    this.tool = tool;
    for (const button of element("tools").children) button.setAttribute("aria-pressed", String(button.id === tool));
    this.page.canvas.classList.toggle("aiming", tool !== "look");
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const { key, target } = event;
    const [camera, arrow] = [this.page.camera, ARROWS.get(key)];
    const isTyping = target instanceof HTMLSelectElement || (target instanceof HTMLInputElement && (arrow || key === " "));
    if (event.ctrlKey || event.metaKey || event.altKey || isTyping) return;
    const fixed = new Map([[" ", "pause"], [".", "step"], ["f", "fit"]]).get(key);
    const button = fixed ? element(fixed) : this.#offered.get(key.toLowerCase());
    if (button) button.click();
    else if (arrow) camera.drag(0.04 * arrow[0], 0.04 * arrow[1], event.shiftKey);
    else if (["+", "=", "-"].includes(key)) camera.zoom(key === "-" ? 1.25 : 0.8);
    else return;
    event.preventDefault();
    if (!button) this.page.moved();
  }

  /** @param {HTMLCanvasElement} canvas */
  #followPointer(canvas) {
    /** From the middle, right and up, in heights of the view. @param {MouseEvent} event */
    const spot = ({ clientX, clientY }) => {
      const { left, top, width, height } = canvas.getBoundingClientRect();
      return [(clientX - left - width / 2) / height, (top + height / 2 - clientY) / height];
    };
    let [last, travelled] = [[0, 0], 0];
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.onpointerdown = (event) => {
      [last, travelled] = [spot(event), 0];
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      if (!canvas.hasPointerCapture(event.pointerId) || !event.isPrimary) return;
      const [x, y] = addScaled(spot(event), last, -1);
      [last, travelled] = [spot(event), travelled + Math.hypot(x, y)];
      this.page.camera.drag(x, y, event.shiftKey || event.buttons > 1);
      this.page.moved();
    };
    canvas.onpointerup = (event) => travelled < 0.005 && event.button === 0 && this.#click(spot(event));
    const zoom = (/** @type {WheelEvent} */ event) => {
      event.preventDefault();
      const [x, y] = spot(event);
      this.page.camera.zoom(Math.exp(event.deltaY * (event.deltaMode ? 0.05 : 0.0015)), x, y);
      this.page.moved();
    };
    canvas.addEventListener("wheel", zoom, { passive: false });
  }

  /** @param {Vector} spot */
  #click([x, y]) {
    const [{ world, camera }, action] = [this.page, this.tool];
    if (!world || action === "look") return;
    const [{ domain, speed }, { eye }, ray] = [world.scene, camera.axes(), camera.ray(x, y)];
    if (action === "add") {
      const place = addScaled(eye, ray, camera.distance).slice(0, domain.dim);
      const position = place.map((part, d) => Math.max(0, Math.min(domain.size[d], part)));
      return this.page.command({ decide: { action, position } });
    }
    const ball = picked(world, eye, unit(ray));
    if (ball === null) return this.page.tell("nothing is there: click on one of them");
    // Away from the eye, or among disks toward the middle of the view.
    const direction = camera.flat ? [-x || 1e-9, -y] : ray;
    this.page.command({ decide: { action, ball, ...(action === "kick" && { velocity: scale(unit(direction), KICK * speed) }) } });
  }
}
