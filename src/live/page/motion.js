// Vectors, quaternions (real part first) and extrapolation. The sender's copy of the last is in reckoning.rs.

/** @typedef {number[]} Vector */
/** @typedef {{orientation: Vector, velocity: Vector, acceleration: Vector}} Spin */

/** @type {(a: Vector, b: Vector, by: number) => Vector} */
export const addScaled = (a, b, by) => a.map((part, axis) => part + b[axis] * by);
/** @type {(a: Vector, by: number) => Vector} */
export const scale = (a, by) => a.map((part) => part * by);
/** @type {(a: Vector, b: Vector) => number} */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
/** @type {(a: Vector, b: Vector) => Vector} */
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
/** @type {(a: Vector) => Vector} */
export const unit = (a) => scale(a, 1 / Math.hypot(...a));

export const UNTURNED = [1, 0, 0, 0];

/** @type {(p: Vector, q: Vector) => Vector} */
export const product = ([a, b, c, d], [w, x, y, z]) => [
  a * w - b * x - c * y - d * z,
  a * x + b * w + c * z - d * y,
  a * y - b * z + c * w + d * x,
  a * z + b * y - c * x + d * w,
];

/** The turn about a vector, by its length. @type {(vector: Vector) => Vector} */
export function turn(vector) {
  const angle = Math.hypot(...vector);
  return [Math.cos(angle / 2), ...scale(vector, angle > 0 ? Math.sin(angle / 2) / angle : 0)];
}

/** The shortest vector whose turn, made after `from`, gives `to`. @type {(from: Vector, to: Vector) => Vector} */
export function turnBetween([w, x, y, z], to) {
  const [real, ...axis] = product([w, -x, -y, -z], to);
  const sine = Math.hypot(...axis);
  return scale(axis, sine > 0 ? (2 * Math.atan(sine / real)) / sine : 0);
}

/** @type {(spin: Spin, dt: number) => Vector} */
export function orientationAfter({ orientation, velocity, acceleration }, dt) {
  return unit(product(orientation, turn(scale(addScaled(velocity, acceleration, dt / 2), dt))));
}
