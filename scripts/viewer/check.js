// Drives the viewer's page in Chromium, and holds it to the engine's own files. `node check.js BINARY [PICTURES]`

import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, test } from "node:test";
import { addScaled, product, turnBetween } from "../../src/live/page/motion.js";
import { World } from "../../src/live/page/world.js";
import { openBrowser, openPage } from "./browser.js";
import { launch, project, summary } from "./client.js";

const [binary, pictures] = [resolve(process.argv[2]), process.argv[3] && resolve(process.argv[3])];
const [browser, folder] = [await openBrowser(), mkdtempSync(join(tmpdir(), "warpball-"))];
process.chdir(folder);
after(() => browser.close().then(() => rmSync(folder, { recursive: true })));

const run = (line) => summary(launch(binary, ["run", ...line.split(" "), "--json", "--force"]));

/** The rows of the engine's own final state. */
async function balls(line) {
  await run(`${line} --output state.csv`);
  const [names, ...rows] = readFileSync("state.csv", "utf8").trim().split("\n").filter((row) => row[0] !== "#").map((row) => row.split(","));
  const named = rows.map((row) => Object.fromEntries(names.map((name, column) => [name, Number(row[column])])));
  return named.map((ball) => ({ ...ball, position: [ball.x, ball.y, ball.z ?? 0] }));
}

/** A test of the page that a command serves. `body` may return a function, which is given the command's summary. */
function withPage(name, line, body, prepare = () => {}) {
  test(name, async () => {
    await prepare();
    const command = launch(binary, [...line.split(" "), "--no-open"]);
    try {
      const { page, complaints } = await openPage(browser, await command.url, { width: 900, height: 560 });
      page.setDefaultTimeout(60_000);
      const afterwards = await body(page);
      if (pictures) await page.screenshot({ path: join(pictures, `${name.split(" ").slice(0, 4).join("-")}.png`) });
      assert.deepEqual(complaints, []);
      await page.close();
      const { stdout } = await command.interrupt();
      await afterwards?.(JSON.parse(stdout));
    } finally {
      await command.interrupt();
    }
  });
}

const header = (page) => page.evaluate(() => warpball.world.header);
const view = (page) => page.evaluate(() => warpball.camera.describe());

/** Waits until the latest frame's header meets a condition. */
async function until(page, condition) {
  for (const began = Date.now(); !condition(await header(page)); await page.waitForTimeout(10)) {
    assert.ok(Date.now() - began < 60_000, `never came: ${condition}`);
  }
}

/** Waits for a frame that answers the camera as it is now. */
async function settled(page) {
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  const { frame } = await header(page);
  await page.evaluate(() => warpball.moved());
  await until(page, (now) => now.frame > frame);
}

async function playTo(page, time) {
  await page.click("#pause");
  await until(page, (now) => now.time > time);
  await page.keyboard.press("Space");
  await until(page, (now) => now.paused);
  return (await header(page)).time;
}

/** A function that gives the colour of a pixel, as the page draws it. */
async function pixels(page) {
  const { width, height, bytes } = await page.evaluate(async () => {
    warpball.isStale = true;
    await new Promise(requestAnimationFrame);
    const { renderer: { gl }, camera: { width, height } } = warpball;
    const copy = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
    copy.drawImage(gl.canvas, 0, 0);
    return { width, height, bytes: copy.getImageData(0, 0, width, height).data.reduce((text, byte) => text + String.fromCharCode(byte + 256), "") };
  });
  const isInside = (x, y) => x >= 0 && y >= 0 && x < width && y < height;
  return (x, y) => [0, 1, 2].map((part) => (isInside(x, y) ? bytes.charCodeAt(4 * (Math.floor(y) * width + Math.floor(x)) + part) - 256 : 0));
}

const isLit = (colour) => Math.max(...colour) > 40;

/** Holds the page's extrapolation, and then its very pixels, to the engine's positions. */
async function assertDrawn(page, truth) {
  const [camera, colourAt] = [await view(page), await pixels(page)];
  const known = new Map(await page.evaluate(() => [...warpball.world.entities.values()].map((it) => [it.id, warpball.world.position(it)])));
  const spots = truth.map((ball) => ({ ...ball, ...project(camera, ball.position) }));
  let measured = 0;
  for (const spot of spots) {
    const [believed, reach] = [project(camera, known.get(spot.id)), spot.radius * spot.perLength + 2];
    assert.ok(Math.hypot(believed.x - spot.x, believed.y - spot.y) < 1, `ball ${spot.id} is believed elsewhere`);
    const isAlone = spots.every((other) => other === spot || Math.hypot(other.x - spot.x, other.y - spot.y) > reach + other.radius * other.perLength + 2);
    const around = Array.from({ length: 96 }, (_, step) => colourAt(spot.x + reach * Math.cos(step / 15), spot.y + reach * Math.sin(step / 15)));
    // The lines of the box cross some.
    if (!isAlone || around.some(isLit)) continue;
    const lit = [];
    for (let x = Math.floor(spot.x - reach) + 0.5; x < spot.x + reach; x++) {
      for (let y = Math.floor(spot.y - reach) + 0.5; y < spot.y + reach; y++) {
        if (Math.hypot(x - spot.x, y - spot.y) < reach && isLit(colourAt(x, y))) lit.push([x, y]);
      }
    }
    const [x, y] = [0, 1].map((axis) => lit.reduce((sum, pixel) => sum + pixel[axis], 0) / lit.length);
    assert.ok(Math.hypot(x - spot.x, y - spot.y) < 1.25, `ball ${spot.id} is drawn at ${[x, y]}, not ${[spot.x, spot.y]}`);
    assert.ok(Math.abs(Math.sqrt(lit.length / Math.PI) - (reach - 2)) < 1, `ball ${spot.id} is drawn at another size`);
    measured++;
  }
  assert.ok(measured >= truth.length / 5, `only ${measured} balls could be measured`);
}

async function clickOn(page, position) {
  const { x, y } = project(await view(page), position);
  const { decisions } = await header(page);
  await page.mouse.click(x, y);
  await until(page, (now) => now.decisions > decisions);
}

const SPHERES = "--balls 40 --density 0.005 --gravity 0.2 --sectors 2";
withPage("spheres are drawn where the engine has them, from any side", `view ${SPHERES} --paused --pace 12`, async (page) => {
  await page.uncheck("#borders");
  const truth = await balls(`${SPHERES} --time ${await playTo(page, 6)}`);
  await assertDrawn(page, truth);
  const before = await view(page);
  await page.mouse.move(300, 250);
  await page.mouse.down();
  await page.mouse.move(420, 290, { steps: 2 });
  await page.mouse.up();
  await page.mouse.wheel(0, 120);
  await page.waitForFunction((eye) => Math.hypot(...warpball.camera.axes().eye.map((part, d) => part - eye[d])) > 10, before.eye);
  await settled(page);
  await assertDrawn(page, truth);

  const start = await header(page);
  await page.locator("#pace").fill("-1");
  await until(page, (now) => now.pace !== start.pace);
  await page.click("#step");
  await until(page, (now) => now.time > start.time);
  const stepped = await header(page);
  assert.ok(stepped.paused && Math.abs(stepped.time - start.time - stepped.pace / 60) < 1e-12);
  await page.click("#fit");
  assert.deepEqual(await view(page), before);
});

const DISKS = "[[species]]\nname = '<b>'\ncount = 30\n[[species]]\ncount = 30\nradius = 0.7\n";
withPage("disks are coloured, added, kicked and removed, and the run replays", "view disks.toml --paused --pace 6 --record script.toml --json", async (page) => {
  const [first, { scene, gauges }] = [await balls("disks.toml --time 0"), await page.evaluate(() => ({ scene: warpball.world.scene, gauges: warpball.world.gauges }))];
  const [camera, border, bordered] = [await view(page), gauges.borders[0][0], await pixels(page)];
  await page.uncheck("#borders");
  const groups = { species: (ball) => ball.radius > 0.6, sector: (ball) => ball.x > border, speed: (ball) => Math.hypot(ball.vx, ball.vy) > scene.speed };
  for (const [colour, group] of Object.entries(groups)) {
    await page.selectOption("#colour", colour);
    const colourAt = await pixels(page);
    const reds = (side) => first.filter((ball) => group(ball) === side).map(({ position }) => project(camera, position)).map(({ x, y }) => colourAt(x, y)[0]);
    assert.ok(Math.max(...reds(false)) <= Math.min(...reds(true)) && reds(false)[0] < reds(true)[0], `by ${colour}`);
    if (colour === "species") assert.match(await page.innerText("#legend"), /<b>/);
    const { x, y } = project(camera, [border, 0.02, 0]);
    assert.ok([-1, 0, 1].some((step) => isLit(bordered(x + step, y - 2)) && !isLit(colourAt(x + step, y - 2))));
  }
  await page.click("#remove");
  await clickOn(page, first[7].position);
  await page.keyboard.press("a");
  await clickOn(page, first[7].position);
  await page.click("#kick");
  await clickOn(page, first[8].position);
  const time = await playTo(page, 4);
  const truth = await balls(`script.toml --time ${time}`);
  assert.deepEqual(truth.map((ball) => ball.id), [...Array(61).keys()].filter((id) => id !== 7));
  await assertDrawn(page, truth);
  return async (live) => {
    assert.deepEqual(live.scenario.decision.map(({ action, ball }) => [action, ball]), [["remove", 7], ["add", undefined], ["kick", 8]]);
    assert.equal((await run("script.toml")).digest, live.digest);
  };
}, () => writeFileSync("disks.toml", `box = [40, 30]\nboundary = 'wall'\nengine.sectors = '2x1'\n${DISKS}`));

const CORNER = "--dim 2 --balls 20000 --density 0.02 --start corner";
withPage("a far view is a true density field", `view ${CORNER} --paused`, async (page) => {
  const [truth, { small, field }] = [await balls(`${CORNER} --time 0`), await header(page)];
  assert.deepEqual([small, field.count, await page.evaluate(() => warpball.renderer.drawn)], [20000, 20000, 0]);
  const [cells, size] = await page.evaluate(() => [[...warpball.world.field.cells], warpball.world.scene.domain.size]);
  const counts = cells.map(() => 0);
  for (const { x, y } of truth) counts[Math.floor((x / size[0]) * field.shape[0]) + field.shape[0] * Math.floor((y / size[1]) * field.shape[1])]++;
  assert.deepEqual(cells, counts.map((count) => Math.round((255 * count) / field.top)));
  const [camera, colourAt] = [await view(page), await pixels(page)];
  const [dense, thin] = [0.05, 0.9].map((share) => project(camera, [share * size[0], share * size[1], 0])).map(({ x, y }) => colourAt(x, y)[0]);
  assert.ok(dense > 200 && thin < 80, `${dense} and ${thin}`);

  const corner = project(camera, [20, 20, 0]);
  await page.mouse.move(corner.x, corner.y);
  await page.mouse.wheel(0, -2400);
  await page.waitForFunction(() => !warpball.world.field && warpball.renderer.drawn > 10 && warpball.renderer.drawn < 2000);
});

const CAGE = "bricks.toml";
withPage("bodies turn as the engine turns them, and keys add more", `view ${CAGE} --paused --pace 3 --record cage.toml --json`, async (page) => {
  for (const [index, key] of [..."tsb"].entries()) {
    await page.keyboard.press(key);
    await until(page, (now) => now.count === 13 + index);
  }
  // Steps end at the same time on any machine, and so with the same bodies extrapolated.
  for (let step = 0; step < 30; step++) {
    const before = (await header(page)).time;
    await page.keyboard.press(".");
    await until(page, (now) => now.time > before);
  }
  const truth = await balls(`cage.toml --time ${(await header(page)).time}`);
  const [camera, colourAt] = [await view(page), await pixels(page)];
  const { shapes, known } = await page.evaluate(({ world } = warpball) => ({
    shapes: world.scene.shapes,
    known: [...world.entities.values()].map((it) => ({ ...it, place: world.position(it), turn: world.orientation(it) })),
  }));
  assert.ok(known.length === 15 && known.filter(({ time }) => time < truth[0].time - 0.2).length > 3, "few were extrapolated");
  for (const { id, position, qw, qx, qy, qz } of truth) {
    const { place, turn, radius, shape } = known.find((it) => it.id === id);
    const [spot, believed] = [project(camera, position), project(camera, place)];
    const turned = Math.hypot(...turnBetween(turn, [qw, qx, qy, qz])) * radius * spot.perLength;
    assert.ok(Math.hypot(believed.x - spot.x, believed.y - spot.y) + turned < 1.01, `body ${id} is believed elsewhere`);
    for (const corner of shapes[shape].flat()) {
      const offset = product(product([qw, qx, qy, qz], [0, ...corner]), [qw, -qx, -qy, -qz]).slice(1);
      const { x, y } = project(camera, addScaled(position, offset, 0.7 * radius));
      // A triangle may be seen edge on.
      assert.ok(shapes[shape].length < 12 || isLit(colourAt(x, y)), `a corner of body ${id} is not drawn`);
    }
  }
  return async (live) => {
    assert.deepEqual(live.scenario.decision.map(({ shape }) => shape), ["triangle", "sphere", "box"]);
    assert.equal((await run("cage.toml")).digest, live.digest);
  };
}, () => writeFileSync(CAGE, "box = 12\n[[body]]\nshape = 'box'\ncount = 12\nsize = [3, 1, 0.5]\n"));

const WEDGE = "v 2 2 2\nv 8 2 2\nv 2 8 2\nv 2 2 8\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n";
withPage("an obstacle is seen, and seen through", "view --box 10 --balls 1 --inside wedge.obj --paused", async (page) => {
  const [[ball], camera, colourAt] = [await balls("--box 10 --balls 1 --inside wedge.obj --time 0"), await view(page), await pixels(page)];
  const brightness = (position) => Math.max(...((spot) => colourAt(spot.x, spot.y))(project(camera, position)));
  const [outside, mesh] = [[7, 7, 8], [7.3, 2.2, 2.2]].map(brightness);
  assert.ok(outside < 30 && mesh > 40 && brightness(ball.position) > mesh + 15, `${[outside, mesh, brightness(ball.position)]}`);
}, () => writeFileSync("wedge.obj", WEDGE));

withPage("a batch run is watched, with its plots", "run --balls 500 --density 0.1 --threads 2 --sectors 4 --time 1e6 --serve", async (page) => {
  await page.waitForFunction(() => [...document.querySelectorAll("figure output")].every((output) => parseFloat(output.textContent) > 0));
  assert.deepEqual(await Promise.all(["#step", "#operator", "#gvt"].map((id) => page.isVisible(id))), [false, false, true]);
  assert.equal(await page.innerText("#sectors"), "4 sectors");
});

withPage("a saved trajectory plays to its end", "view saved.gsd --paused", async (page) => {
  await page.click("#pause");
  await until(page, (now) => now.ended && now.time === 2);
  await assertDrawn(page, await balls(`${SPHERES} --time 2`));
  await page.click("#rewind");
  await until(page, (now) => now.time < 2);
}, () => run(`${SPHERES} --time 2 --every 0.25 --trajectory saved.gsd`));

test("after a lost, late or reordered update the picture converges without a jump", () => {
  const spin = (angle) => ({ orientation: [Math.cos(angle / 2), 0, 0, Math.sin(angle / 2)], velocity: [0, 0, 0], acceleration: [0, 0, 0] });
  const still = { id: 1, gone: false, radius: 1, velocity: [0, 0, 0], acceleration: [0, 0, 0], offset: [0, 0, 0], twist: [0, 0, 0] };
  const sent = [0, 1, 2].map((step) => ({ ...still, sequence: step, frame: step + 1, time: step, position: [step, 0, 0], spin: spin(step) }));
  const arrivals = { prompt: [[0], [1], [2]], lost: [[0], [], [2]], late: [[0], [1], [], [2]], reordered: [[0], [], [2], [1]] };
  for (const [name, frames] of Object.entries(arrivals)) {
    const world = new World({ scene: { domain: { size: [9, 9, 9], periodic: [true, true, true] } } });
    frames.forEach((steps, time) => world.apply({ header: { frame: time + 1, time, heartbeat: 99 }, updates: steps.map((step) => sent[step]) }));
    const errors = () => [2 - world.position(world.entities.get(1))[0], turnBetween(world.orientation(world.entities.get(1)), spin(2).orientation)[2]];
    for (const error of errors()) assert.ok(Math.abs(error - { prompt: 0, lost: 2, late: 1, reordered: 2 }[name]) < 1e-12, name);
    for (let frame = 0; frame < 60; frame++) {
      const before = errors();
      world.settle(1 / 60);
      errors().forEach((error, part) => assert.ok(error <= before[part] + 1e-12 && error >= 0.75 * before[part] - 1e-3, name));
    }
    assert.ok(Math.hypot(...errors()) < 1e-12 && world.unsettled.size === 0, name);
  }
});
