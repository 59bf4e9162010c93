// Drives the viewer's page in Chromium, and holds it to the engine's own files. `node check.js BINARY [PICTURES]`

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { addScaled, product, turnBetween } from "../../src/live/page/motion.js";
import { World } from "../../src/live/page/world.js";
import { project } from "./client.js";
import { balls, clickOn, header, isLit, pixels, playTo, run, settled, until, view, withPage } from "./pages.js";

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
  await page.keyboard.press("t");
  await until(page, (now) => now.count === 16);
  await page.selectOption("#colour", "species");
  await pixels(page);
  assert.equal((await page.innerText("#legend")).match(/triangle/g).length, 1);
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
  assert.ok(known.length === 16 && known.filter(({ time }) => time < truth[0].time - 0.2).length > 3, "few were extrapolated");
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
    assert.deepEqual(live.scenario.decision.map(({ shape }) => shape), ["triangle", "sphere", "box", "triangle"]);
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
  await page.selectOption("#colour", "rollbacks");
  await page.waitForFunction(() => warpball.world.undone.length === 4 && warpball.world.undone.some(([, undone]) => undone > 0));
  await pixels(page);
  assert.match(await page.innerText("#legend"), /lately undone/);
});

for (const file of ["saved.gsd", "saved.xyz"]) {
  withPage(`${file} plays to its end, and goes to any frame`, `view ${file} --paused`, async (page) => {
    const isAt = async (frame) => {
      await page.waitForFunction((text) => document.getElementById("frame").textContent === text, `frame ${frame + 1} of 9`);
      assert.equal((await header(page)).time, frame / 4);
    };
    await page.click("#pause");
    await isAt(8);
    await page.locator("#seek").fill("5");
    await isAt(5);
    await page.keyboard.press(",");
    await isAt(4);
    await settled(page);
    await assertDrawn(page, await balls(`${SPHERES} --time 1`));
    await page.click("#step");
    await isAt(5);
    await page.click("#rewind");
    await isAt(0);
  }, () => run(`${SPHERES} --time 2 --every 0.25 --trajectory ${file}`));
}

withPage("flat views and a slice show what lies there", `view ${SPHERES} --paused`, async (page) => {
  const truth = await balls(`${SPHERES} --time 0`);
  await page.uncheck("#borders");
  for (const axis of ["2", "0", "1"]) {
    await page.selectOption("#axis", axis);
    await settled(page);
    await assertDrawn(page, truth);
  }
  const { size } = await page.evaluate(() => warpball.world.scene.domain);
  await page.check("#slice");
  await page.locator("#depth").fill(String(Number((truth[0].y / size[1]).toFixed(4))));
  await settled(page);
  await pixels(page);
  const inside = truth.filter((ball) => Math.abs(ball.y - truth[0].y) < 0.75).length;
  assert.deepEqual([await page.evaluate(() => warpball.renderer.drawn), inside < 15], [inside, true]);
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#save")]);
  const [picture, { width }] = [readFileSync(await download.path()), await view(page)];
  assert.ok(picture.subarray(1, 4).toString() === "PNG" && picture.readUInt32BE(16) === width && picture.length > 5000);
});

const CRYSTAL = "--dim 2 --balls 400 --density 0.8 --sectors 4x4 --threads 2 --boundary wall";
withPage("colours and legends are true while paused", `view ${CRYSTAL} --paused`, async (page) => {
  const known = (name) => page.evaluate((name) => [...warpball.world.entities.values()].map((it) => (name === "speed" ? warpball.world.speed(it) : it.order)), name);
  await run(`${CRYSTAL} --time 0 --measure order --tables tables`);
  const orders = readFileSync("tables/order.csv", "utf8").trim().split("\n").slice(1).map((row) => Number(row.split(",")[3]));
  await page.selectOption("#colour", "order");
  await settled(page);
  assert.ok((await known("order")).every((order, id) => Math.abs(order - orders[id]) < 0.01));

  await page.selectOption("#colour", "sector");
  await pixels(page);
  assert.equal(new Set(await page.$$eval("#legend i", (all) => all.map((it) => it.style.background))).size, 16);
  assert.match(await page.innerText("#workers"), /worker\s+0\s+1/);
  await page.focus("#colour");
  await page.keyboard.press("a");
  await page.mouse.click(4, 300);
  assert.match(await page.innerText("#message"), /outside the box/);
  await page.keyboard.press("k");
  const [first, { speed }] = [await balls(`${CRYSTAL} --time 0`), await page.evaluate(() => warpball.world.scene)];
  await clickOn(page, first[30].position);
  assert.ok((await known("speed"))[30] > 9 * speed && (await header(page)).decisions === 1);
  await page.evaluate(() => warpball.command({ decide: { action: "kick", position: [9, 9], within: 99, velocity: [20, 0] } }));
  await page.waitForFunction(() => warpball.world.typicalSpeed > 15);
});

const SHAKEN = "dim = 2\nballs = 40\ndensity = 0.1\nboundary = 'wall'\nchain = 4\nfriction = 0.5\n[wall.y_low]\namplitude = 0.5\nfrequency = 0.1";
withPage("bonds, spin and moving walls are drawn", "view shaken.toml --paused --pace 3", async (page) => {
  const time = await playTo(page, 2);
  await settled(page);
  const [truth, camera, colourAt] = [await balls(`shaken.toml --time ${time}`), await view(page), await pixels(page)];
  const near = (position, test) => (({ x, y }) => [-1, 0, 1].some((step) => test(colourAt(x, y + step)) || test(colourAt(x + step, y))))(project(camera, position));
  const floor = 0.5 * (1 - Math.cos(2 * Math.PI * 0.1 * time));
  assert.ok([1, 2, 3, 4, 5].some((x) => near([x, floor, 0], ([red, , blue]) => red > 100 && red > 1.5 * blue)), "the wall");
  assert.ok(near(addScaled(truth[0].position, addScaled(truth[1].position, truth[0].position, -1), 0.5), (colour) => Math.min(...colour) > 100), "a bond");
  const spins = await page.evaluate(() => [...warpball.world.entities.values()].map((it) => it.spin.velocity[2]));
  assert.ok(spins.some((spin) => spin !== 0) && spins.every((spin, id) => Math.abs(spin - truth[id].wz) < 1e-4));
}, () => writeFileSync("shaken.toml", SHAKEN));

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
