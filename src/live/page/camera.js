// A camera that orbits a point in perspective, with the last axis up, or that looks flat along an axis. On disks it looks
// straight down.

import { addScaled, cross, scale, unit } from "./motion.js";
import { lengthOf } from "./world.js";

/** @import { Scene } from "./world.js" */
/** @import { Vector } from "./motion.js" */

const FOV = 0.55;
/** A flat view is one from so many times the box's depth away. */
const FAR = 400;
/** The way back to the eye, and the way right, for each axis that can be looked along. */
const ALONG = [[[1, 0, 0], [0, 1, 0]], [[0, -1, 0], [1, 0, 0]], [[0, 0, 1], [1, 0, 0]]];

/** The axis along which a box is best seen, or null for perspective. A long box is only a line from the side.
 * @param {Scene} scene */
export function bestAxis({ domain: { dim, size } }) {
  const [, middle, longest] = [...size].sort((a, b) => a - b);
  return dim === 3 && longest > 12 * middle ? size.indexOf(longest) : null;
}

export class Camera {
  fov = FOV;
  yaw = 0;
  pitch = 0;
  distance = 1;
  target = [0, 0, 0];
  /** In device pixels. */
  width = 1;
  height = 1;
  /** Whether the balls are disks. */
  flat = false;
  /** The axis that it looks along, in three dimensions. @type {?number} */
  axis = null;
  /** An axis, and the coordinates along it between which centres are shown. @type {?number[]} */
  slice = null;
  length = 1;

  /** Shows the whole box. @param {Scene} scene */
  fit(scene) {
    const { dim, size } = scene.domain;
    [this.flat, this.length, this.yaw, this.pitch, this.fov] = [dim === 2, lengthOf(scene), -1.05, 0.38, FOV];
    this.target = [size[0] / 2, size[1] / 2, this.flat ? 0 : size[2] / 2];
    const [aspect, along] = [this.width / this.height, this.flat ? 2 : this.axis];
    const [across, up] = size.filter((_, d) => d !== along);
    const reach = along === null ? (1.05 * Math.hypot(...size)) / Math.min(1, aspect) : 1.2 * Math.max(across / aspect, up);
    this.distance = this.axis === null ? reach / 2 / Math.tan(FOV / 2) : FAR * Math.max(size[this.axis], reach / 10);
    if (this.axis !== null) this.fov = 2 * Math.atan(reach / 2 / this.distance);
  }

  axes() {
    const [level, along] = [Math.cos(this.pitch), this.flat ? 2 : this.axis];
    const orbiting = [level * Math.cos(this.yaw), level * Math.sin(this.yaw), Math.sin(this.pitch)];
    const [back, right] = along === null ? [orbiting, unit(cross([0, 0, 1], orbiting))] : ALONG[along];
    return { eye: addScaled(this.target, back, this.distance), forward: scale(back, -1), right, up: cross(back, right) };
  }

  /** What the server's pixel rule needs. */
  describe() {
    const { eye, forward, up } = this.axes();
    return { eye, forward, up, fov: this.fov, width: this.width, height: this.height, slice: this.slice };
  }

  /** Whether a centre is in the slice, if there is one. @param {Vector} position */
  shows(position) {
    return !this.slice || (position[this.slice[0]] >= this.slice[1] && position[this.slice[0]] <= this.slice[2]);
  }

  /** The step to depth 1 through a point that is `x` to the right and `y` above the middle, in heights of the view.
   * @param {number} x @param {number} y */
  ray(x, y) {
    const [{ forward, right, up }, span] = [this.axes(), 2 * Math.tan(this.fov / 2)];
    return addScaled(addScaled(forward, right, x * span), up, y * span);
  }

  /** Drags the scene by so many heights of the view. @param {number} x @param {number} y @param {boolean} pans */
  drag(x, y, pans) {
    if (pans || this.flat || this.axis !== null) {
      this.target = addScaled(this.target, addScaled(this.ray(x, y), this.ray(0, 0), -1), -this.distance);
    } else {
      this.yaw -= 3 * x;
      this.pitch = Math.max(-1.55, Math.min(1.55, this.pitch - 3 * y));
    }
  }

  /** Multiplies what is in view, and keeps a point of the view in its place. @param {number} factor */
  zoom(factor, x = 0, y = 0) {
    const [key, least, most] = this.axis === null
      ? /** @type {const} */ (["distance", 1e-4 * this.length, 1e3 * this.length])
      : /** @type {const} */ (["fov", 1e-8, FOV]);
    const before = this[key];
    this[key] = Math.max(least, Math.min(most, before * factor));
    const shift = 1 - before / this[key];
    this.drag(x * shift, y * shift, true);
  }
}
