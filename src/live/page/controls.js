// The mouse, the keys and the buttons.

import { addScaled, dot, scale, unit } from "./motion.js";

/** @import { Camera } from "./camera.js" */
/** @import { Page } from "./main.js" */
/** @import { Vector } from "./motion.js" */
/** @import { Header, Scene, World } from "./world.js" */

/** The speed of a kick, over the typical speed. */
const KICK = 12;
const ARROWS = new Map([["ArrowLeft", [-1, 0]], ["ArrowRight", [1, 0]], ["ArrowUp", [0, 1]], ["ArrowDown", [0, -1]]]);

/** Any element of the page. Few are inputs, but the type has what all of them need. @param {string} id */
export const element = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** The entity that a ray meets first. @param {World} world @param {Camera} camera @param {Vector} ray A unit vector. */
function picked(world, camera, ray) {
  const { eye } = camera.axes();
  let [id, nearest] = [-1, Infinity];
  for (const entity of world.entities.values()) {
    const to = addScaled(world.position(entity), eye, -1);
    const along = dot(to, ray);
    const isHit = !entity.gone && along > 0 && Math.hypot(...addScaled(to, ray, -along)) <= entity.radius;
    if (isHit && camera.shows(world.position(entity)) && along < nearest) [id, nearest] = [entity.id, along];
  }
  return id < 0 ? null : id;
}

/** The middle of a ray's way through what is shown of the box, or null if it misses.
 * @param {Scene} scene @param {Camera} camera @param {Vector} ray */
function pointInBox({ domain: { dim, size } }, camera, ray) {
  const { eye } = camera.axes();
  const bounds = size.map((side, d) => (d >= dim ? [0, 0] : camera.slice?.[0] === d ? [Math.max(0, camera.slice[1]), Math.min(side, camera.slice[2])] : [0, side]));
  const depths = bounds.map((ends, d) => ends.map((end) => (end - eye[d]) / ray[d]));
  const [enters, leaves] = [Math.max(0, ...depths.map((ends) => Math.min(...ends))), Math.min(...depths.map((ends) => Math.max(...ends)))];
  return enters <= leaves ? addScaled(eye, ray, (enters + leaves) / 2).slice(0, dim) : null;
}

export class Controls {
  tool = "look";
  /** Whether the slider of frames is in the user's hand. */
  isSeeking = false;
  /** The buttons that the scene offers, by their keys. @type {Map<string, HTMLElement>} */
  #offered = new Map();

  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    element("pause").onclick = () => page.pause();
    element("step").onclick = () => page.command({ step: null });
    element("back").onclick = () => page.command({ back: null });
    element("rewind").onclick = () => page.command({ seek: 0 });
    element("seek").oninput = () => {
      if (!page.world?.header.paused) page.command({ pause: true });
      page.command({ seek: Number(element("seek").value) });
    };
    element("seek").onpointerdown = () => (this.isSeeking = true);
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => (this.isSeeking = false));
    element("save").onclick = () => page.savePicture();
    element("fit").onclick = element("axis").onchange = () => page.fit();
    element("slice").onchange = element("depth").oninput = () => page.cut();
    element("pace").oninput = () => page.command({ pace: (page.world?.scene.pace ?? 1) * 2 ** Number(element("pace").value) });
    element("method").onchange = element("colour").onchange = () => page.moved();
    for (const id of ["bonds", "borders"]) element(id).onchange = () => (page.isStale = true);
    addEventListener("keydown", (event) => this.#press(event));
    this.#followPointer(page.canvas);
  }

  /** Shows the controls that mean something here. @param {Scene} scene @param {Header} header */
  offer({ actions, addable, domain, bonds }, { steerable, place }) {
    /** @type {(name: string, label: string, act: () => void) => HTMLElement} */
    const button = (name, label, onclick) => {
      const made = Object.assign(document.createElement("button"), { id: name, textContent: label, onclick });
      this.#offered.set(name[0], Object.assign(made, { title: name[0].toUpperCase() }));
      return made;
    };
    this.#offered.clear();
    const tools = ["look", ...(steerable ? actions : [])];
    element("tools").replaceChildren(...tools.map((tool) => button(tool, tool, () => this.#choose(tool))));
    const add = (/** @type {string} */ shape) => button(shape, `+ ${shape}`, () => this.page.command({ decide: { action: "add", shape } }));
    element("shapes").replaceChildren(...(steerable ? addable : []).map(add));
    element("operator").hidden = tools.length === 1;
    element("timeline").hidden = element("back").hidden = !place;
    element("warp").hidden = element("by-rollbacks").hidden = Boolean(place);
    element("step").hidden = element("pacing").hidden = !steerable;
    element("viewing").hidden = element("slicing").hidden = domain.dim === 2;
    element("bonding").hidden = bonds.length === 0;
    element("hint").textContent = domain.dim === 2 ? "Drag to pan, scroll to zoom." : "Drag to orbit (shift: pan), scroll to zoom.";
    this.#choose(tools.includes(this.tool) ? this.tool : "look");
  }

  /** @param {boolean} isConnected @param {boolean} hasTimeLeft */
  enable(isConnected, hasTimeLeft) {
    const goesOn = isConnected && hasTimeLeft;
    for (const id of ["back", "rewind", "seek"]) element(id).disabled = !isConnected;
    // Only the server can work it out.
    element("by-order").disabled ||= !isConnected && element("colour").value !== "order";
    for (const id of ["pause", "step"]) element(id).disabled = !goesOn;
    element("pace").disabled = !isConnected || Boolean(this.page.world?.header.pace_is_fixed);
    for (const button of this.#offered.values()) button.toggleAttribute("disabled", !goesOn);
    if (!goesOn && this.tool !== "look") this.#choose("look");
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
    // A control that has the focus keeps only the keys that it needs.
    const kind = target instanceof HTMLSelectElement || target instanceof HTMLInputElement ? target.type : "";
    const isTyping = kind === "checkbox" ? key === " " : kind && arrow;
    if (event.ctrlKey || event.metaKey || event.altKey || isTyping) return;
    const fixed = new Map([[" ", "pause"], [".", "step"], [",", "back"], ["Home", "rewind"], ["f", "fit"], ["p", "save"]]).get(key);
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
    const [speed, ray] = [world.scene.speed, camera.ray(x, y)];
    if (action === "add") {
      const position = pointInBox(world.scene, camera, ray);
      return position ? this.page.command({ decide: { action, position } }) : this.page.tell("that is outside the box: click inside it");
    }
    const ball = picked(world, camera, unit(ray));
    if (ball === null) return this.page.tell("nothing is there: click on one of them");
    // Away from the eye, or among disks toward the middle of the view.
    const direction = camera.flat ? [-x || 1e-9, -y] : ray;
    this.page.command({ decide: { action, ball, ...(action === "kick" && { velocity: scale(unit(direction), KICK * speed) }) } });
  }
}
