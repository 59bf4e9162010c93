// What the observer knows: it reads frames (see observer.rs), extrapolates, and smooths over lost or late updates.
// It needs no browser, so that the checks and the benchmark run this very code.

import { UNTURNED, addScaled, orientationAfter, product, scale, turn, turnBetween } from "./motion.js";

/** @import { Spin, Vector } from "./motion.js" */
/**
 * @typedef {{noun: string, domain: {dim: number, size: Vector, periodic: boolean[]}, shapes: Vector[][][],
 *   obstacles: Vector[][], species: string[], bonds: number[][], radius: number, speed: number, pace: number, actions: string[],
 *   addable: string[]}} Scene
 * @typedef {{collisions: number, borders: number[][], sectors: number[][],
 *   workers: {lead: number, processed: number, rolled_back: number}[]}} Gauges
 * @typedef {{shape: number[], count: number, top: number}} Legend
 * @typedef {{frame: number, time: number, count: number, updates: number, small: number, heartbeat: number,
 *   steerable: boolean, paused: boolean, ended: boolean, end: ?number, pace: ?number, pace_is_fixed: boolean,
 *   speed: number, walls: number[][], ending: ?string, place: ?{index: number, count: number, is_counted: boolean, is_damaged: boolean},
 *   decisions: number, outcome: string, scene?: Scene, gauges?: Gauges, field?: Legend}} Header
 * @typedef {{id: number, sequence: number, frame: number, time: number, gone: boolean, shape: number, species: number,
 *   radius: number, position: Vector, velocity: Vector, acceleration: Vector, spin: ?Spin, twirl: ?Vector, order: number,
 *   offset: Vector, twist: Vector}} Entity
 *   An update, and then the state that it left. It is drawn `offset` and `twist` away from its extrapolation.
 * @typedef {{header: Header, scene: Scene, updates: Entity[], cells: Uint8Array}} Frame
 */

const [GONE, ACCELERATED, SPINNING, TWIRLING, ORDERED] = [1, 2, 4, 8, 16];
const ZERO = [0, 0, 0];
/** The seconds in which a correction shrinks by a factor e. */
const SMOOTHING = 0.08;
/** An entity that has missed so many heartbeats is gone. */
const MISSED = 4;

/** The longest side of the box. @type {(scene: Scene) => number} */
export const lengthOf = ({ domain }) => Math.max(...domain.size.slice(0, domain.dim));

/** The first frame has a scene, and later ones need the latest. @type {(buffer: ArrayBuffer, known: ?Scene) => Frame} */
export function decode(buffer, known) {
  const view = new DataView(buffer);
  let at = 4 + view.getUint32(0, true);
  /** @type {Header} */
  const header = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, at - 4)));
  const scene = /** @type {Scene} */ (header.scene ?? known);
  const [length, tick] = [lengthOf(scene), scene.pace];
  const number = (/** @type {number} */ unit) => view.getFloat32((at += 4) - 4, true) * unit;
  const vector = (/** @type {number} */ unit) => [number(unit), number(unit), number(unit)];
  const updates = Array.from({ length: header.updates }, () => {
    const [id, sequence, flags] = [view.getUint32(at, true), view.getUint8(at + 4), view.getUint8(at + 5)];
    const gone = (flags & GONE) > 0;
    at += gone ? 6 : 10;
    return {
      id, sequence, gone, frame: header.frame, time: header.time,
      shape: gone ? 0 : view.getUint16(at - 4, true),
      species: gone ? 0 : view.getUint16(at - 2, true),
      radius: gone ? 0 : number(length),
      position: gone ? ZERO : vector(length),
      velocity: gone ? ZERO : vector(length / tick),
      acceleration: flags & ACCELERATED ? vector(length / tick / tick) : ZERO,
      spin: flags & SPINNING
        ? { orientation: [number(1), ...vector(1)], velocity: vector(1 / tick), acceleration: vector(1 / tick / tick) }
        : null,
      twirl: flags & TWIRLING ? vector(1 / tick) : null,
      order: flags & ORDERED ? view.getUint8(at++) / 255 : 0,
      offset: ZERO, twist: ZERO,
    };
  });
  return { header, scene, updates, cells: new Uint8Array(buffer, at) };
}

export class World {
  /** The gone are kept for a while, so that a late update cannot bring them back. @type {Map<number, Entity>} */
  entities = new Map();
  /** @type {Set<Entity>} */
  unsettled = new Set();
  /** @type {?(Legend & {cells: Uint8Array})} */
  field = null;
  /** @type {Gauges} */
  gauges = { collisions: 0, borders: [[], [], []], workers: [], sectors: [] };
  /** The states that each sector has lately saved, and undone. @type {number[][]} */
  undone = [];

  /** @param {Frame} frame The first, which must then be applied. */
  constructor({ header, scene }) {
    this.header = header;
    this.scene = scene;
    /** It follows the true one by steps, so that colours do not flicker. */
    this.typicalSpeed = scene.speed;
  }

  /** The updates may be any that have arrived, from this frame or earlier ones. @param {Frame} frame */
  apply({ header, updates, cells }) {
    this.header = header;
    if (header.speed > 0 && Math.abs(Math.log(header.speed / this.typicalSpeed)) > 0.2) this.typicalSpeed = header.speed;
    if (header.gauges) this.#gauge(header.gauges);
    this.field = header.field ? { ...header.field, cells } : header.small > 0 ? this.field : null;
    for (const update of updates) {
      const old = this.entities.get(update.id);
      if (old && old.frame >= update.frame) continue;
      const entity = { ...update };
      this.entities.set(entity.id, entity);
      if (entity.twirl) entity.spin = this.#twirled(entity, entity.twirl, old);
      if (!old) continue;
      const wasUnsettled = this.unsettled.delete(old);
      if (old.gone || entity.gone) continue;
      // An update that is next in line and on time tells of something that has just happened, and is drawn at once.
      const isSurprise = update.frame < header.frame || ((update.sequence - old.sequence) & 255) !== 1;
      Object.assign(entity, isSurprise ? this.#correction(old, entity) : { offset: old.offset, twist: old.twist });
      if (isSurprise || wasUnsettled) this.unsettled.add(entity);
    }
    if (header.frame % header.heartbeat > 0) return;
    for (const { id, frame } of this.entities.values()) {
      if (header.frame - frame > MISSED * header.heartbeat) this.entities.delete(id);
    }
  }

  /** @param {Gauges} gauges */
  #gauge(gauges) {
    this.undone = gauges.sectors.map((totals, sector) => {
      const [before, lately] = [this.gauges.sectors[sector] ?? [0, 0], this.undone[sector] ?? [0, 0]];
      return totals[0] === before[0] ? lately : totals.map((total, part) => 0.8 * lately[part] + Math.max(0, total - before[part]));
    });
    this.gauges = gauges;
  }

  /** The engine keeps no orientation of a ball, so it turns on from where it was drawn.
   * @param {Entity} fresh @param {Vector} twirl @param {Entity | undefined} old @returns {Spin} */
  #twirled(fresh, twirl, old) {
    const orientation = old?.spin ? orientationAfter(old.spin, fresh.time - old.time) : UNTURNED;
    const [w, x, y, z] = orientation;
    return { orientation, velocity: product(product([w, -x, -y, -z], [0, ...twirl]), orientation).slice(1), acceleration: ZERO };
  }

  /** What keeps `fresh` where `old` is drawn. @param {Entity} old @param {Entity} fresh */
  #correction(old, fresh) {
    const { size, periodic } = this.scene.domain;
    const apart = addScaled(this.position(old), this.position(fresh), -1);
    const offset = apart.map((part, d) => (periodic[d] ? part - size[d] * Math.round(part / size[d]) : part));
    return { offset, twist: turnBetween(this.orientation(fresh), this.orientation(old)) };
  }

  /** Shrinks the corrections. @param {number} seconds */
  settle(seconds) {
    const share = Math.exp(-seconds / SMOOTHING);
    for (const entity of this.unsettled) {
      [entity.offset, entity.twist] = [scale(entity.offset, share), scale(entity.twist, share)];
      if (Math.hypot(...entity.offset) / entity.radius + Math.hypot(...entity.twist) > 1e-3) continue;
      entity.offset = entity.twist = ZERO;
      this.unsettled.delete(entity);
    }
  }

  /** Where it is drawn, at the time of the latest frame. @param {Entity} entity */
  position({ time, position, velocity, acceleration, offset }, out = [0, 0, 0]) {
    const { size, periodic } = this.scene.domain;
    const dt = this.header.time - time;
    for (let d = 0; d < 3; d++) {
      const x = position[d] + (velocity[d] + acceleration[d] * (0.5 * dt)) * dt + offset[d];
      out[d] = periodic[d] && (x < 0 || x >= size[d]) ? x - Math.floor(x / size[d]) * size[d] : x;
    }
    return out;
  }

  /** @param {Entity} entity */
  orientation({ spin, time, twist }) {
    return spin ? product(orientationAfter(spin, this.header.time - time), turn(twist)) : UNTURNED;
  }

  /** @param {Entity} entity */
  speed({ time, velocity: v, acceleration: a }) {
    const dt = this.header.time - time;
    return Math.sqrt((v[0] + a[0] * dt) ** 2 + (v[1] + a[1] * dt) ** 2 + (v[2] + a[2] * dt) ** 2);
  }

  /** The number of the sector that owns a position, or with none given the count of sectors. @param {Vector} [position] */
  sector(position) {
    let [sector, stride] = [0, 1];
    for (let d = 0; d < 3; d++) {
      const borders = this.gauges.borders[d];
      const slabs = this.scene.domain.periodic[d] ? Math.max(1, borders.length) : borders.length + 1;
      let below = 0;
      while (position && below < borders.length && borders[below] <= position[d]) below++;
      sector += stride * (this.scene.domain.periodic[d] ? (below + slabs - 1) % slabs : below);
      stride *= slabs;
    }
    return position ? sector : stride;
  }
}
