// The page must always say how the run is. `node states.js BINARY [PICTURES]`

import assert from "node:assert/strict";
import { test } from "node:test";
import { openPage } from "./browser.js";
import { launch } from "./client.js";
import { binary, browser, header, settled, withPage } from "./pages.js";

const INTERRUPTIONS = Number(process.env.INTERRUPTIONS ?? 3);
const BATCH = "run --balls 300 --density 0.05 --time 1e7 --serve";

async function says(page, state, sentence) {
  await page.waitForSelector(`#state[data-state="${state}"]`);
  assert.match(await page.innerText("#state"), sentence);
}

withPage("a run is running, held, stalled and lost", BATCH, async (page, command) => {
  await says(page, "running", /t = .*% done/);
  await page.mouse.move(200, 200);
  await page.mouse.wheel(0, -900);
  await page.waitForFunction(() => warpball.renderer.drawn < 200);
  await page.click("#pause");
  await says(page, "held", /while the run goes on/);
  await settled(page);
  const { time } = await header(page);
  await page.click("#fit");
  await page.waitForFunction(() => warpball.renderer.drawn === 300);
  const sentence = await page.innerText("#state");
  await page.waitForFunction((before) => document.getElementById("state").textContent !== before, sentence);
  assert.equal((await header(page)).time, time);
  await page.click("#pause");
  command.signal("SIGSTOP");
  await says(page, "stalled", /no answer/).finally(() => command.signal("SIGCONT"));
  await says(page, "running", /running/);
  command.signal("SIGKILL");
  await says(page, "lost", /the connection was lost/);
});

withPage("a run is paused, and finished", "view --balls 100 --time 1 --pace 5 --paused", async (page) => {
  await says(page, "paused", /t = 0/);
  await page.click("#kick");
  await page.click("#pause");
  await says(page, "finished", /t = 1/);
  assert.deepEqual(await page.evaluate(() => [warpball.controls.tool, document.getElementById("kick").disabled]), ["look", true]);
});

test("two busy tabs both hear of Ctrl-C", async () => {
  for (let turn = 0; turn < INTERRUPTIONS; turn++) {
    const command = launch(binary, "run --balls 4000 --threads 2 --time 1e7 --serve --no-open".split(" "));
    try {
      const tabs = await Promise.all([0, 1].map(async () => (await openPage(browser, await command.url, { width: 700, height: 400 })).page));
      // One of them hears nothing for a second.
      await tabs[0].evaluate(() => void setTimeout(() => {
        for (const began = Date.now(); Date.now() - began < 1000;);
      }));
      assert.equal((await command.interrupt()).status, 75);
      for (const tab of tabs) await says(tab, "stopped", /stopped early at t = /).finally(() => tab.close());
    } finally {
      await command.interrupt();
    }
  }
});
