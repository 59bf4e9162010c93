// Legends, as elements. Text stays text.

import { DENSITIES, SPEEDS, kindColour } from "./colours.js";
import { brief } from "./plots.js";

/** @import { Key } from "./colours.js" */

const MOST_KINDS = 64;

/** A list of colours is a swatch. @param {(string | string[])[]} parts */
function row(parts) {
  const made = document.createElement("div");
  for (const part of parts) {
    const piece = made.appendChild(document.createElement(typeof part === "string" ? "span" : "i"));
    if (typeof part === "string") piece.textContent = part;
    else piece.style.background = part.length > 1 ? `linear-gradient(90deg, ${part})` : part[0];
    piece.className = typeof part !== "string" && part.length > 1 ? "ramp" : "";
  }
  return made;
}

/** @param {string} title @param {Key} key */
export function keyRow(title, key) {
  if ("ramp" in key) return row([`${key.ramp} 0`, SPEEDS, brief(key.top) + key.unit]);
  const more = key.kinds.length - MOST_KINDS;
  const listed = key.kinds.slice(0, MOST_KINDS).flatMap((name, index) => [[kindColour(index)], name]);
  return row([title, ...listed, ...(more > 0 ? [`and ${more} more`] : [])]);
}

/** @param {string} count @param {number} peak */
export const fieldRow = (count, peak) => row([`number density of the ${count} too small to send: 0`, DENSITIES, brief(peak)]);
