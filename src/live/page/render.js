// Draws a world with WebGL 2.

import { DENSITIES, rgb } from "./colours.js";
import { addScaled } from "./motion.js";
import { SHADERS } from "./shaders.js";
import { lengthOf } from "./world.js";

/** @import { Camera } from "./camera.js" */
/** @import { Vector } from "./motion.js" */
/** @import { Entity, Scene, World } from "./world.js" */
/** @typedef {{tint: (entity: Entity, place: Vector) => Vector, borders: boolean, bonds: boolean}} Style */

/** The numbers of one instance: centre and radius, orientation, and colour. */
const STRIDE = 11;
const SQUARE = [-1, -1, 0, 1, -1, 0, 1, 1, 0, -1, -1, 0, 1, 1, 0, -1, 1, 0];
const NO_ORIENTATION = [0, 0, 0, 0];
/** Bonded balls nearly touch, so bonds show only between smaller ones. */
const SHRUNK = 0.6;

/** The corners of the box's section at one coordinate. @type {(size: Vector, axis: number, at: number) => Vector[]} */
function section(size, axis, at) {
  return [[0, 0], [1, 0], [1, 1], [0, 1]].map((ends) => size.map((side, d) => (d === axis ? at : side * ends[(d - axis + 2) % 3])));
}

/** @type {(corners: Vector[]) => Vector[]} */
const outline = (corners) => corners.flatMap((corner, index) => [corner, corners[(index + 1) % corners.length]]);

/** @type {(corners: Vector[]) => Vector[]} */
const filled = ([a, b, c, d]) => [a, b, c, a, c, d];

/** The ends of half of each bond from each of its balls, so that none spans a periodic box.
 * @param {World} world @param {Camera} camera */
function sticks(world, camera) {
  const { size, periodic } = world.scene.domain;
  return world.scene.bonds.flatMap((ids) => {
    const places = ids.flatMap((id) => world.entities.get(id) ?? []).filter((it) => !it.gone).map((it) => world.position(it));
    if (places.length < 2 || !places.every((place) => camera.shows(place))) return [];
    const half = places[1].map((x, d) => (x - places[0][d] - (periodic[d] ? size[d] * Math.round((x - places[0][d]) / size[d]) : 0)) / 2);
    return [places[0], addScaled(places[0], half, 1), places[1], addScaled(places[1], half, -1)];
  });
}

export class Renderer {
  /** The entities in the last picture. */
  drawn = 0;
  /** @type {?Scene} */
  #scene = null;
  /** @type {{corners: WebGLBuffer, count: number, instances: Float32Array, used: number}[]} */
  #shapes = [];
  /** @type {?Uint8Array} */
  #cells = null;
  /** The byte of the field's fullest cell. */
  peak = 1;

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.gl = gl;
    this.programs = new Map(Object.entries(SHADERS).map(([name, sources]) => [name, this.#link(sources)]));
    this.square = this.#fill(gl.createBuffer(), SQUARE);
    this.obstacles = gl.createBuffer();
    this.scratch = gl.createBuffer();
    gl.bindTexture(gl.TEXTURE_3D, gl.createTexture());
    gl.texParameteri(gl.TEXTURE_3D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
    for (const axis of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T, gl.TEXTURE_WRAP_R]) gl.texParameteri(gl.TEXTURE_3D, axis, gl.CLAMP_TO_EDGE);
    gl.pixelStorei(gl.UNPACK_ALIGNMENT, 1);
    gl.blendFunc(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA);
    gl.enableVertexAttribArray(0);
  }

  /** @param {string[]} sources */
  #link(sources) {
    const [gl, program] = [this.gl, this.gl.createProgram()];
    for (const [index, kind] of [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER].entries()) {
      const shader = /** @type {WebGLShader} */ (gl.createShader(kind));
      gl.shaderSource(shader, sources[index]);
      gl.compileShader(shader);
      if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS)) throw new Error(`${gl.getShaderInfoLog(shader)}`);
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw new Error(`${gl.getProgramInfoLog(program)}`);
    return program;
  }

  /** @param {WebGLBuffer} buffer @param {number[] | Float32Array} numbers */
  #fill(buffer, numbers) {
    const gl = this.gl;
    gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
    gl.bufferData(gl.ARRAY_BUFFER, Array.isArray(numbers) ? new Float32Array(numbers) : numbers, gl.DYNAMIC_DRAW);
    return buffer;
  }

  /** @param {Scene} scene */
  #load(scene) {
    const [gl, length] = [this.gl, lengthOf(scene)];
    this.#scene = scene;
    for (const { corners } of this.#shapes) if (corners !== this.square) gl.deleteBuffer(corners);
    this.#shapes = scene.shapes.map((triangles) => ({
      corners: triangles.length ? this.#fill(gl.createBuffer(), triangles.flat(2)) : this.square,
      count: 3 * triangles.length || 6,
      instances: new Float32Array(0),
      used: 0,
    }));
    const corners = scene.obstacles.flatMap((triangle) => triangle.slice(0, scene.domain.dim));
    this.#fill(this.obstacles, corners.flat().map((part) => part / length));
  }

  /** Sorts the entities by shape. @param {World} world @param {Camera} camera @param {Style} style */
  #gather(world, camera, style) {
    const [length, place] = [lengthOf(world.scene), [0, 0, 0]];
    const size = style.bonds && world.scene.bonds.length > 0 ? SHRUNK : 1;
    for (const shape of this.#shapes) shape.used = 0;
    for (const entity of world.entities.values()) {
      if (entity.gone || !camera.shows(world.position(entity, place))) continue;
      const [shape, at] = [this.#shapes[entity.shape], STRIDE * this.#shapes[entity.shape].used++];
      if (at === shape.instances.length) {
        const larger = new Float32Array(2 * at + 64 * STRIDE);
        larger.set(shape.instances);
        shape.instances = larger;
      }
      const tint = style.tint(entity, place);
      const [out, orientation] = [shape.instances, entity.spin ? world.orientation(entity) : NO_ORIENTATION];
      for (let d = 0; d < 3; d++) (out[at + d] = place[d] / length), (out[at + 8 + d] = tint[d]);
      for (let d = 0; d < 4; d++) out[at + 4 + d] = orientation[d];
      out[at + 3] = (size * entity.radius) / length;
    }
    this.drawn = this.#shapes.reduce((sum, shape) => sum + shape.used, 0);
  }

  /** Chooses a program and its corners, and returns the way to its uniforms.
   * @param {string} name @param {WebGLBuffer} corners @param {Camera} camera */
  #use(name, corners, camera) {
    const [gl, program] = [this.gl, /** @type {WebGLProgram} */ (this.programs.get(name))];
    const [{ eye, forward, right, up }, length] = [camera.axes(), camera.length];
    const size = /** @type {Scene} */ (this.#scene).domain.size.map((side) => side / length);
    const at = (/** @type {string} */ uniform) => gl.getUniformLocation(program, uniform);
    const middle = forward.reduce((sum, part, d) => sum + part * ((camera.flat && d === 2 ? 0 : size[d] / 2) - eye[d] / length), 0);
    const [focus, distance] = [1 / Math.tan(camera.fov / 2), camera.distance / length];
    gl.useProgram(program);
    gl.uniform3fv(at("eye"), eye.map((part) => part / length));
    gl.uniformMatrix3fv(at("axes"), false, [...right, ...up, ...forward]);
    gl.uniform2f(at("focus"), (focus * camera.height) / camera.width, focus);
    gl.uniform2f(at("clip"), Math.max(0.02 * distance, middle - 2), Math.abs(middle) + (middle > 4 ? 2 : distance + 4));
    gl.uniform1f(at("perPixel"), 2 / (focus * camera.height));
    gl.uniform2f(at("haze"), Math.max(0, middle - 0.25 * Math.hypot(...size)), 0.75 * Math.hypot(...size));
    gl.uniform3fv(at("size"), size);
    gl.uniform1f(at("isFlat"), Number(camera.flat));
    gl.bindBuffer(gl.ARRAY_BUFFER, corners);
    gl.vertexAttribPointer(0, 3, gl.FLOAT, false, 0, 0);
    for (const attribute of [1, 2, 3]) gl.disableVertexAttribArray(attribute);
    return at;
  }

  /** @param {World} world @param {Camera} camera @param {Style} style */
  draw(world, camera, style) {
    const gl = this.gl;
    if (world.scene !== this.#scene) this.#load(world.scene);
    this.#gather(world, camera, style);
    gl.viewport(0, 0, camera.width, camera.height);
    gl.clearColor(0.043, 0.059, 0.09, 1);
    gl.depthMask(true);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.enable(gl.BLEND);
    gl.disable(gl.DEPTH_TEST);
    if (world.field) this.#drawField(world.field, camera);
    // Disks never cover each other, so their edges can be blended.
    if (!camera.flat) gl.disable(gl.BLEND), gl.enable(gl.DEPTH_TEST), gl.enable(gl.SAMPLE_ALPHA_TO_COVERAGE);
    this.#drawEntities(camera);
    gl.disable(gl.SAMPLE_ALPHA_TO_COVERAGE);
    gl.enable(gl.BLEND);
    gl.depthMask(false);
    this.#drawFixtures(world, camera, style);
  }

  /** @param {NonNullable<World["field"]>} field @param {Camera} camera */
  #drawField({ shape: [x, y, z], cells }, camera) {
    const gl = this.gl;
    if (cells !== this.#cells) {
      gl.texImage3D(gl.TEXTURE_3D, 0, gl.R8, x, y, z, 0, gl.RED, gl.UNSIGNED_BYTE, cells);
      [this.#cells, this.peak] = [cells, cells.reduce((most, cell) => Math.max(most, cell), 1)];
    }
    const at = this.#use("field", this.square, camera);
    gl.uniform1f(at("gain"), 255 / this.peak);
    gl.uniform3fv(at("ramp"), DENSITIES.flatMap(rgb));
    gl.drawArrays(gl.TRIANGLES, 0, 6);
  }

  /** @param {Camera} camera */
  #drawEntities(camera) {
    const gl = this.gl;
    for (const { corners, count, instances, used } of this.#shapes.filter((shape) => shape.used > 0)) {
      gl.uniform1f(this.#use(corners === this.square ? "sphere" : "mesh", corners, camera)("opacity"), 1);
      this.#fill(this.scratch, instances.subarray(0, used * STRIDE));
      for (const attribute of [1, 2, 3]) {
        gl.enableVertexAttribArray(attribute);
        gl.vertexAttribPointer(attribute, attribute < 3 ? 4 : 3, gl.FLOAT, false, 4 * STRIDE, 16 * (attribute - 1));
        gl.vertexAttribDivisor(attribute, 1);
      }
      gl.drawArraysInstanced(gl.TRIANGLES, 0, count, used);
    }
  }

  /** All but the entities. @param {World} world @param {Camera} camera @param {Style} style */
  #drawFixtures(world, camera, { borders, bonds }) {
    const [gl, { scene, gauges, header }] = [this.gl, world];
    if (scene.obstacles.length > 0 && camera.flat) {
      gl.uniform4f(this.#use("plain", this.obstacles, camera)("ink"), 0.9, 0.93, 0.97, 1);
      gl.drawArrays(gl.LINES, 0, 2 * scene.obstacles.length);
    } else if (scene.obstacles.length > 0) {
      gl.uniform1f(this.#use("mesh", this.obstacles, camera)("opacity"), 0.26);
      gl.vertexAttrib4f(1, 0, 0, 0, 1);
      gl.vertexAttrib4f(2, 1, 0, 0, 0);
      gl.vertexAttrib3f(3, 0.8, 0.86, 0.95);
      gl.drawArrays(gl.TRIANGLES, 0, 3 * scene.obstacles.length);
    }
    /** @type {(mode: number, corners: Vector[], ink: number[]) => void} */
    const paint = (mode, corners, ink) => {
      const buffer = this.#fill(this.scratch, corners.flat().map((part) => part / camera.length));
      gl.uniform4fv(this.#use("plain", buffer, camera)("ink"), ink);
      if (corners.length > 0) gl.drawArrays(mode, 0, corners.length);
    };
    const size = scene.domain.size.map((side, d) => (d < scene.domain.dim ? side : 0));
    paint(gl.LINES, [0, 1].flatMap((d) => [0, size[d]].flatMap((at) => outline(section(size, d, at)))), [0.5, 0.57, 0.68, 1]);
    if (bonds) paint(gl.LINES, sticks(world, camera), [0.9, 0.93, 0.97, 1]);
    const walls = header.walls.map(([axis, at]) => section(size, axis, at));
    paint(gl.TRIANGLES, walls.flatMap(filled), [0.94, 0.64, 0.36, 0.2]);
    paint(gl.LINES, walls.flatMap(outline), [0.94, 0.64, 0.36, 1]);
    const cuts = borders ? gauges.borders.flatMap((planes, d) => planes.map((at) => section(size, d, at))) : [];
    paint(gl.TRIANGLES, cuts.flatMap(filled), [1, 1, 1, 0.04]);
    gl.disable(gl.DEPTH_TEST);
    paint(gl.LINES, cuts.flatMap(outline), [1, 1, 1, 0.45]);
  }
}
