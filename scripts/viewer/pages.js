// What the checks of the page share. Each is run as `node FILE BINARY [PICTURES]`.

import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, test } from "node:test";
import { openBrowser, openPage } from "./browser.js";
import { launch, project, summary } from "./client.js";

export const [binary, pictures] = [resolve(process.argv[2]), process.argv[3] && resolve(process.argv[3])];
export const [browser, folder] = [await openBrowser(), mkdtempSync(join(tmpdir(), "warpball-"))];
process.chdir(folder);
after(() => browser.close().then(() => rmSync(folder, { recursive: true })));

export const run = (line) => summary(launch(binary, ["run", ...line.split(" "), "--json", "--force"]));

/** The rows of the engine's own final state. */
export async function balls(line) {
  await run(`${line} --output state.csv`);
  const [names, ...rows] = readFileSync("state.csv", "utf8").trim().split("\n").filter((row) => row[0] !== "#").map((row) => row.split(","));
  const named = rows.map((row) => Object.fromEntries(names.map((name, column) => [name, Number(row[column])])));
  return named.map((ball) => ({ ...ball, position: [ball.x, ball.y, ball.z ?? 0] }));
}

/** A test of the page that a command serves. `body` may return a function, which is given the command's summary. */
export function withPage(name, line, body, prepare = () => {}) {
  test(name, async () => {
    await prepare();
    const command = launch(binary, [...line.split(" "), "--no-open"]);
    try {
      const { page, complaints } = await openPage(browser, await command.url, { width: 900, height: 560 });
      page.setDefaultTimeout(60_000);
      const afterwards = await body(page, command);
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

export const header = (page) => page.evaluate(() => warpball.world.header);
export const view = (page) => page.evaluate(() => warpball.camera.describe());

/** Waits until the latest frame's header meets a condition. */
export async function until(page, condition) {
  for (const began = Date.now(); !condition(await header(page)); await page.waitForTimeout(10)) {
    assert.ok(Date.now() - began < 60_000, `never came: ${condition}`);
  }
}

/** Waits for a frame that answers the camera as it is now. */
export async function settled(page) {
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  const { frame } = await header(page);
  await page.evaluate(() => warpball.moved());
  await until(page, (now) => now.frame > frame);
}

export async function playTo(page, time) {
  await page.click("#pause");
  await until(page, (now) => now.time > time);
  await page.keyboard.press("Space");
  await until(page, (now) => now.paused);
  return (await header(page)).time;
}

/** A function that gives the colour of a pixel, as the page draws it. */
export async function pixels(page) {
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

export const isLit = (colour) => Math.max(...colour) > 40;

export async function clickOn(page, position) {
  const { x, y } = project(await view(page), position);
  const { decisions } = await header(page);
  await page.mouse.click(x, y);
  await until(page, (now) => now.decisions > decisions);
}
