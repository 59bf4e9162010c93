// Lengths here are in units of the box's longest side. View space has x right, y up and z ahead.

const COMMON = `#version 300 es
precision highp float;
precision highp sampler3D;
uniform vec3 eye;
uniform mat3 axes;
uniform vec2 focus;
uniform vec2 clip;
uniform vec2 haze;
uniform vec3 size;
uniform float isFlat;
uniform float perPixel;
vec3 toView(vec3 place) { return (place - eye) * axes; }
vec4 project(vec3 seen) { return vec4(seen.xy * focus, (seen.z * (clip.y + clip.x) - 2.0 * clip.x * clip.y) / (clip.y - clip.x), seen.z); }
vec3 lit(vec3 colour, vec3 normal, vec3 seen) {
  vec3 light = normalize(vec3(-0.45, 0.65, -0.6));
  float gloss = pow(max(dot(normal, normalize(light - normalize(seen))), 0.0), 36.0);
  vec3 shaded = colour * (0.36 + 0.72 * max(dot(normal, light), 0.0)) + 0.3 * gloss;
  return mix(shaded, vec3(0.043, 0.059, 0.09), 0.6 * clamp((seen.z - haze.x) / haze.y, 0.0, 1.0));
}
`;

const INSTANCE = `
layout(location = 0) in vec3 corner;
layout(location = 1) in vec4 ball;
layout(location = 2) in vec4 orientation;
layout(location = 3) in vec3 tint;
`;

/** Each is a vertex and a fragment shader. */
export const SHADERS = Object.fromEntries(Object.entries({
  // A square that faces the eye, on which a sphere is painted.
  sphere: [`${INSTANCE}
    out vec2 spot; flat out vec4 seen; flat out vec3 colour; flat out mat3 facing; flat out vec4 turn;
    void main() {
      seen.xyz = toView(ball.xyz);
      // However far off, it covers a pixel.
      seen.w = max(ball.w, 0.9 * perPixel * seen.z);
      vec3 ahead = isFlat > 0.0 ? vec3(0, 0, 1) : normalize(seen.xyz), right = normalize(cross(vec3(0, 1, 0), ahead));
      facing = mat3(right, cross(ahead, right), -ahead);
      float outline = isFlat > 0.0 ? 1.0 : inversesqrt(max(1.0 - seen.w * seen.w / dot(seen.xyz, seen.xyz), 0.05));
      spot = corner.xy * (1.0 + min(seen.z / (seen.w * focus.y * 400.0), 0.5));
      colour = tint;
      turn = orientation;
      gl_Position = project(seen.xyz + facing * vec3(spot, 0) * seen.w * outline);
    }`, `
    in vec2 spot; flat in vec4 seen; flat in vec3 colour; flat in mat3 facing; flat in vec4 turn; out vec4 pixel;
    void main() {
      float from = length(spot), cover = clamp((1.0 - from) / length(fwidth(spot)) * 1.4 + 0.5, 0.0, 1.0);
      if (cover == 0.0) discard;
      vec3 normal = facing * vec3(spot / max(from, 1.0), sqrt(max(1.0 - from * from, 0.0)));
      vec3 surface = seen.xyz + normal * seen.w * (1.0 - isFlat), own = axes * normal;
      // A sphere that spins is chequered, or nobody could tell.
      own += 2.0 * cross(turn.yzw, cross(turn.yzw, own) - turn.x * own);
      vec3 paint = colour * (dot(turn, turn) > 0.5 && own.x * own.y * own.z < 0.0 ? 0.72 : 1.0);
      pixel = vec4(isFlat > 0.0 ? paint * (1.0 - 0.3 * smoothstep(0.7, 1.0, from)) : lit(paint, normal, surface), cover);
      vec4 place = project(surface);
      gl_FragDepth = 0.5 + 0.5 * place.z / place.w;
    }`],
  mesh: [`${INSTANCE}
    out vec3 seen; flat out vec3 colour;
    void main() {
      vec3 turned = corner + 2.0 * cross(orientation.yzw, cross(orientation.yzw, corner) + orientation.x * corner);
      seen = toView(ball.xyz + ball.w * turned);
      colour = tint;
      gl_Position = project(seen);
    }`, `
    uniform float opacity; in vec3 seen; flat in vec3 colour; out vec4 pixel;
    void main() {
      vec3 normal = normalize(cross(normalize(dFdx(seen)), normalize(dFdy(seen))));
      pixel = vec4(lit(colour, faceforward(normal, seen, normal), seen), opacity);
    }`],
  plain: [`
    layout(location = 0) in vec3 corner;
    void main() { gl_Position = project(toView(corner)); }`, `
    uniform vec4 ink; out vec4 pixel;
    void main() { pixel = ink; }`],
  // The mean density along each line of sight through the box.
  field: [`
    layout(location = 0) in vec3 corner; out vec3 ray;
    void main() { ray = axes * vec3(corner.xy / focus, 1); gl_Position = vec4(corner.xy, 0, 1); }`, `
    uniform sampler3D cells; uniform float gain; uniform vec3 ramp[5]; in vec3 ray; out vec4 pixel;
    void main() {
      vec3 extent = vec3(size.xy, isFlat > 0.0 ? 1e-3 * eye.z : size.z), a = -eye / ray, b = (extent - eye) / ray;
      vec3 enters = min(a, b), leaves = max(a, b);
      float from = max(max(enters.x, enters.y), max(enters.z, 0.0)), to = min(min(leaves.x, leaves.y), leaves.z);
      if (from >= to) discard;
      float steps = isFlat > 0.0 ? 1.0 : 48.0, sum = 0.0;
      for (float i = 0.5; i < steps; i++) sum += textureLod(cells, (eye + ray * mix(from, to, i / steps)) / extent, 0.0).r;
      float level = min(4.0 * gain * sum / steps, 3.999);
      float depth = isFlat > 0.0 ? 1.0 : min(0.45 + (to - from) / min(size.x, min(size.y, size.z)), 1.0);
      pixel = vec4(mix(ramp[int(level)], ramp[int(level) + 1], fract(level)), depth * smoothstep(0.0, 0.1, level));
    }`],
}).map(([name, sources]) => [name, sources.map((source) => COMMON + source)]));
