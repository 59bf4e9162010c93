// What the viewer's stream costs, measured at real sockets with the page's own decoder.
//
//   npm ci --prefix scripts/viewer
//   node bench/viewing.mjs [--binary PATH] [--only traffic|slowdown] [--repeats N] [--time T]

import { parseArgs } from "node:util";
import { fileURLToPath } from "node:url";
import { Client, launch, project, summary } from "../scripts/viewer/client.js";
import { Camera } from "../src/live/page/camera.js";
import { World } from "../src/live/page/world.js";

/** @import { View } from "../scripts/viewer/client.js" */
/** @import { Frame, Scene } from "../src/live/page/world.js" */

const { values: options } = parseArgs({
  options: {
    binary: { type: "string", default: fileURLToPath(new URL("../target/release/warpball", import.meta.url)) },
    only: { type: "string" },
    repeats: { type: "string", default: "7" },
    time: { type: "string", default: "20" },
  },
});
const start = (/** @type {string} */ line) => launch(options.binary, line.split(" "));

const GAS = "--balls 10000 --density 0.05";
const [FRAMES, FREE_TIMES] = [60, 8];
/** From the middle of the box, in its sides. The page begins at about 3. */
const DISTANCES = [0.25, 1, 3, 10, 30, 100];
const LOSSES = [0, 0.05, 0.1, 0.2];

/** @type {(met: boolean, text: string) => void} */
function verdict(met, text) {
  console.log(met ? "ok    " : "MISSED", text);
  if (!met) process.exitCode = 1;
}

/** A full-HD window on the box. @param {?Scene} scene @param {number} [sides] */
function viewOf(scene, sides) {
  const camera = Object.assign(new Camera(), { width: 1920, height: 1080 });
  if (scene) camera.fit(scene);
  return Object.assign(camera, sides && { distance: sides * camera.length }).describe();
}

/** An observer behind a link that loses a share of the updates. */
class Listener {
  #random = 1;
  #errors = { count: 0, worst: 0, over: 0 };

  /** @param {Frame} first @param {number} loss */
  constructor(first, loss) {
    this.world = new World(first);
    this.loss = loss;
  }

  /** @param {Frame} frame */
  hear(frame) {
    const arrives = () => (this.#random = (this.#random * 48271) % 2147483647) >= this.loss * 2147483647;
    this.world.apply({ ...frame, updates: frame.updates.filter(arrives) });
    this.world.settle(1 / 60);
  }

  /** Compares what it draws with every ball that should be seen. @param {Frame} truth @param {View} view */
  compare(truth, view) {
    for (const ball of truth.updates) {
      const [spot, known] = [project(view, this.world.position(ball)), this.world.entities.get(ball.id)];
      if (2 * ball.radius * spot.perLength < 1 || spot.x < 0 || spot.y < 0 || spot.x > view.width || spot.y > view.height) continue;
      const drawn = known && !known.gone ? project(view, this.world.position(known)) : null;
      const error = drawn ? Math.hypot(drawn.x - spot.x, drawn.y - spot.y) : Infinity;
      this.#errors.count++;
      this.#errors.over += Number(error >= 1);
      this.#errors.worst = Math.max(this.#errors.worst, error);
    }
  }

  get worst() {
    return this.#errors.worst;
  }

  /** The balls drawn a pixel or more from their place, or not at all. */
  get wrong() {
    return this.#errors.count > 0 ? `${((100 * this.#errors.over) / this.#errors.count).toFixed(1)}%` : "";
  }
}

async function traffic() {
  const freeTime = (await summary(start(`run ${GAS} --time 10 --json`))).mean_free_time.value;
  // A step is a sixtieth of the pace.
  const command = start(`view ${GAS} --no-open --paused --pace ${(60 * freeTime) / FRAMES}`);
  const url = await command.url;
  /** @type {[string, number][]} */
  const plans = [["every", 3], ["reckoned", 3], ...DISTANCES.map((sides) => /** @type {[string, number]} */ (["filtered", sides]))];
  const cases = [];
  for (const [method, sides] of plans) {
    const client = new Client(url);
    const first = await client.look(viewOf(null), method);
    const view = viewOf(first.scene, sides);
    const second = await client.look(view, method);
    const listeners = LOSSES.map((loss) => new Listener(first, loss));
    for (const { world } of listeners) for (const frame of [first, second]) world.apply(frame);
    client.bytes = 0;
    cases.push({ method, sides, client, view, listeners, updates: 0 });
  }
  for (let step = 1; step <= FRAMES * FREE_TIMES; step++) {
    cases[0].client.send({ command: { step: null } });
    const frames = await Promise.all(cases.map(({ client }) => client.next()));
    for (const [index, each] of cases.entries()) {
      each.updates += frames[index].updates.length;
      for (const listener of each.listeners) {
        listener.hear(frames[index]);
        // Losses take a few free times to reach their level.
        if (listener.loss === 0 || (step > 3 * FRAMES && step % 10 === 0)) listener.compare(frames[0], each.view);
      }
    }
  }
  await command.interrupt();

  console.log(`10,000 balls at packing 0.05; ${FRAMES} frames in a mean free time of ${freeTime.toFixed(3)}; 1920 x 1080\n`);
  console.log(`| method | distance | updates a frame | fewer | bytes a frame | worst error, px | ${LOSSES.slice(1).map((loss) => `wrong at ${100 * loss}% loss`).join(" | ")} |`);
  console.log(`|${"---|".repeat(5 + LOSSES.length)}`);
  const [frames, all] = [FRAMES * FREE_TIMES, cases[0].updates];
  for (const { method, sides, updates, client, listeners: [lossless, ...lossy] } of cases) {
    const [fewer, worst] = updates > 0 ? [(all / updates).toFixed(1), lossless.worst.toFixed(2)] : ["field only", ""];
    const cells = [method, sides, (updates / frames).toFixed(0), fewer, Math.round(client.bytes / frames), worst, ...lossy.map((it) => it.wrong)];
    console.log(`| ${cells.join(" | ")} |`);
  }
  const filtered = cases.filter(({ method }) => method === "filtered");
  const [fewer, worst] = [all / Math.max(...filtered.map((it) => it.updates)), Math.max(...filtered.map((it) => it.listeners[0].worst))];
  verdict(fewer >= 20, `at least ${fewer.toFixed(1)} times fewer updates at every distance; the target is 20`);
  verdict(worst < 1, `the worst error with nothing lost is ${worst.toFixed(2)} pixels; the target is under 1`);
}

async function slowdown() {
  const line = `run --balls 100000 --density 0.3 --time ${options.time} --json`;
  const watched = async () => {
    const command = start(`${line} --serve --no-open`);
    const client = new Client(await command.url, false);
    // The run may end as this is being sent.
    client.socket.on("error", () => {});
    const { scene } = await client.look(viewOf(null), "filtered");
    client.send({ view: { camera: viewOf(scene), method: "filtered", rate: 60 } });
    return { ...(await summary(command)), frames: client.frames };
  };
  const [ratios, rates] = [/** @type {number[]} */ ([]), /** @type {number[]} */ ([])];
  for (let repeat = 0; repeat < Number(options.repeats); repeat++) {
    const [alone, seen] = [await summary(start(line)), await watched()];
    if (alone.digest !== seen.digest) throw new Error("the viewer changed the run");
    ratios.push(seen.run_seconds / alone.run_seconds);
    rates.push(seen.frames / seen.run_seconds);
  }
  const median = (/** @type {number[]} */ values) => values.toSorted((a, b) => a - b)[values.length >> 1];
  const cells = [median(ratios), Math.min(...ratios), Math.max(...ratios), median(rates)].map((value) => value.toFixed(2));
  console.log(`\n| time, as a multiple of that with no viewer | least | greatest | pictures a second |\n${"|---".repeat(4)}|`);
  console.log(`| ${cells.join(" | ")} |\n`);
  verdict(median(ratios) < 1.1, `a viewer of all 100,000 balls slows the run by ${(100 * (median(ratios) - 1)).toFixed(1)}%; the target is under 10%`);
}

if (options.only !== "slowdown") await traffic();
if (options.only !== "traffic") await slowdown();
