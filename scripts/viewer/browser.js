// Opens our own page, on loopback, in the Chromium that is on PATH or that CHROMIUM names.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

export function openBrowser() {
  const places = process.env.PATH.split(delimiter).flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name)));
  const executablePath = process.env.CHROMIUM ?? places.find(existsSync);
  if (!executablePath) throw new Error("there is no chromium on PATH: install it, or set CHROMIUM");
  const offline = ["--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"];
  return chromium.launch({ executablePath, args: [...offline, "--use-angle=swiftshader", "--enable-unsafe-swiftshader"] });
}

/** The page once it has drawn something. `complaints` gathers its console's messages and its requests to anywhere else. */
export async function openPage(browser, url, viewport) {
  const [page, complaints] = [await browser.newPage({ viewport }), []];
  page.on("console", (message) => complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.stack));
  page.on("request", (request) => request.url().startsWith(url) || complaints.push(`fetched ${request.url()}`));
  await page.goto(url);
  await page.waitForFunction(() => window.warpball?.drawn > 1).catch((error) => {
    throw new Error(`${error.message}\n${complaints.join("\n")}`);
  });
  return { page, complaints };
}
