// A perspective camera that orbits a point, with the last axis up. On disks it looks straight down.

import { addScaled, cross, scale, unit } from "./motion.js";
import { lengthOf } from "./world.js";

/** @import { Scene } from "./world.js" */

export class Camera {
  fov = 0.55;
  yaw = 0;
  pitch = 0;
  distance = 1;
  target = [0, 0, 0];
  /** In device pixels. */
  width = 1;
  height = 1;
  flat = false;
  length = 1;

  /** Shows the whole box. @param {Scene} scene */
  fit(scene) {
    const { dim, size } = scene.domain;
    [this.flat, this.length, this.yaw, this.pitch] = [dim === 2, lengthOf(scene), -1.05, 0.38];
    this.target = [size[0] / 2, size[1] / 2, this.flat ? 0 : size[2] / 2];
    const [tangent, aspect] = [Math.tan(this.fov / 2), this.width / this.height];
    const reach = this.flat ? 1.2 * Math.max(size[0] / aspect, size[1]) : (1.05 * Math.hypot(...size)) / Math.min(1, aspect);
    this.distance = reach / 2 / tangent;
  }

  axes() {
    const level = Math.cos(this.pitch);
    const back = this.flat ? [0, 0, 1] : [level * Math.cos(this.yaw), level * Math.sin(this.yaw), Math.sin(this.pitch)];
    const right = this.flat ? [1, 0, 0] : unit(cross([0, 0, 1], back));
    return { eye: addScaled(this.target, back, this.distance), forward: scale(back, -1), right, up: cross(back, right) };
  }

  /** What the server's pixel rule needs. */
  describe() {
    const { eye, forward, up } = this.axes();
    return { eye, forward, up, fov: this.fov, width: this.width, height: this.height };
  }

  /** The step to depth 1 through a point that is `x` to the right and `y` above the middle, in heights of the view.
   * @param {number} x @param {number} y */
  ray(x, y) {
    const [{ forward, right, up }, span] = [this.axes(), 2 * Math.tan(this.fov / 2)];
    return addScaled(addScaled(forward, right, x * span), up, y * span);
  }

  /** Drags the scene by so many heights of the view. @param {number} x @param {number} y @param {boolean} pans */
  drag(x, y, pans) {
    if (pans || this.flat) {
      this.target = addScaled(this.target, addScaled(this.ray(x, y), this.ray(0, 0), -1), -this.distance);
    } else {
      this.yaw -= 3 * x;
      this.pitch = Math.max(-1.55, Math.min(1.55, this.pitch - 3 * y));
    }
  }

  /** Multiplies the distance, and keeps a point of the view in its place. @param {number} factor */
  zoom(factor, x = 0, y = 0) {
    const distance = Math.max(1e-4 * this.length, Math.min(1e3 * this.length, this.distance * factor));
    const shift = 1 - this.distance / distance;
    this.distance = distance;
    this.drag(x * shift, y * shift, true);
  }
}
