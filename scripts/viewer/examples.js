// Every example opens with its balls in sight. `node examples.js BINARY [PICTURES]`

import assert from "node:assert/strict";
import { readdirSync, symlinkSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { project } from "./client.js";
import { header, isLit, pixels, settled, view, withPage } from "./pages.js";

symlinkSync(fileURLToPath(new URL("../../examples", import.meta.url)), "examples");

for (const name of readdirSync("examples").filter((name) => name.endsWith(".toml"))) {
  withPage(`${name} opens`, `view examples/${name} --paused`, async (page) => {
    await settled(page);
    const [{ count, small }, camera, colourAt] = [await header(page), await view(page), await pixels(page)];
    const { drawn, places, size, dim } = await page.evaluate(({ world, renderer } = warpball) => ({
      ...world.scene.domain,
      drawn: renderer.drawn,
      places: [...world.entities.values()].filter((it) => !it.gone).slice(0, 200).map((it) => world.position(it)),
    }));
    assert.ok(drawn + small === count && (count > 5000 || drawn === count), `${drawn} of ${count} are drawn`);
    const seen = places.map((place) => project(camera, place)).filter(({ x, y }) => isLit(colourAt(x, y)));
    assert.ok(seen.length >= 0.9 * places.length, `only ${seen.length} of ${places.length} can be seen`);
    const corners = [0, 1, 2, 3, 4, 5, 6, 7].map((bits) => project(camera, size.map((side, d) => (d < dim ? side * ((bits >> d) & 1) : 0))));
    const spans = ["x", "y"].map((axis) => Math.max(...corners.map((it) => it[axis])) - Math.min(...corners.map((it) => it[axis])));
    assert.ok(Math.min(...spans) > 30, `the box is ${spans.map(Math.round).join(" by ")} pixels`);
  });
}
