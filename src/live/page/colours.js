// What colour each entity has, and the legend that says so.

/** @import { Vector } from "./motion.js" */
/** @import { Entity, World } from "./world.js" */
/** @typedef {{ramp: string, top: number, unit: string} | {kinds: string[]}} Key */

/** Told apart by the colour-blind too. */
const KINDS = ["#56b4e9", "#e69f00", "#2fc49a", "#e07fb4", "#f0e442", "#8f8cf2", "#f0703c", "#c9d3df"];
export const SPEEDS = ["#4356c9", "#3ba3e0", "#5fdcc2", "#f7dd62", "#f9703e"];
export const DENSITIES = ["#1c1044", "#6a1c81", "#c43c75", "#fb8761", "#fcfdbf"];
/** The speed at the end of the ramp, over the typical one. */
const FASTEST = 2;

export const rgb = (/** @type {string} */ hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16) / 255);
const RAMP = Array.from({ length: 128 }, (_, level) => {
  const [low, high] = [0, 1].map((above) => rgb(SPEEDS[(level >> 5) + above]));
  return low.map((part, index) => part + ((high[index] - part) * (level & 31)) / 32);
});

/** Past the first eight, hues go round by the golden angle, so that no two are the same. @param {number} index */
export function kindColour(index) {
  const [hue, floor] = [(index * 0.381966) % 1, [0.2, 0.55, 0.35][index % 3]];
  const part = (/** @type {number} */ third) => floor + (0.95 - floor) * (0.5 + 0.5 * Math.cos(2 * Math.PI * (hue - third / 3)));
  return KINDS[index] ?? `#${[0, 1, 2].map((third) => Math.round(255 * part(third)).toString(16).padStart(2, "0")).join("")}`;
}

/** The way to colour by one thing. @param {World} world @param {string} by
 * @returns {{key: Key, tint: (entity: Entity, place: Vector) => Vector}} */
export function colouring(world, by) {
  /** @type {(ramp: string, top: number, unit: string, value: (entity: Entity, place: Vector) => number) => ReturnType<typeof colouring>} */
  const ramped = (ramp, top, unit, value) => ({
    key: { ramp, top, unit },
    tint: (entity, place) => RAMP[Math.min(127, Math.floor((128 * value(entity, place)) / top)) || 0],
  });
  if (by === "speed") return ramped("speed", FASTEST * world.typicalSpeed, "", (entity) => world.speed(entity));
  if (by === "order") {
    const [name, top] = world.scene.domain.dim === 2 ? ["local ψ6", 1] : ["local q6", 0.6];
    return ramped(name, top, "", (entity) => entity.order);
  }
  if (by === "rollbacks") {
    const percents = world.undone.map(([saved, undone]) => (100 * undone) / saved || 0);
    return ramped("states lately undone in the sector", Math.max(0.01, ...percents), "%", (_, place) => percents[world.sector(place)]);
  }
  // Bodies that were added one by one are each a kind, but share a name.
  const kinds = by === "species" ? [...new Set(world.scene.species)] : Array.from({ length: world.sector() }, (_, at) => String(at));
  const tints = (by === "species" ? world.scene.species.map((name) => kinds.indexOf(name)) : kinds.map(Number)).map((kind) => rgb(kindColour(kind)));
  const first = rgb(KINDS[0]);
  return { key: { kinds }, tint: (entity, place) => tints[by === "species" ? entity.species : world.sector(place)] ?? first };
}
