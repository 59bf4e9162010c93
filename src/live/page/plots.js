// Small plots of the last half minute.

import { kindColour } from "./colours.js";

const SECONDS = 30;

/** Three digits, with a suffix for thousands and up. @param {number} value */
export function brief(value) {
  const size = Math.abs(value);
  if (size >= 1e15 || (size < 1e-3 && size > 0)) return value.toExponential(1);
  return value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
}

export class Plot {
  /** @type {{seconds: number, values: number[]}[]} */
  #points = [];

  /** @param {HTMLCanvasElement} canvas @param {boolean} fromZero */
  constructor(canvas, fromZero) {
    this.canvas = canvas;
    this.fromZero = fromZero;
  }

  /** Adds a point to each curve. @param {number} seconds @param {number[]} values @param {string} caption */
  add(seconds, values, caption) {
    this.#points = [...this.#points.filter((point) => point.seconds > seconds - SECONDS), { seconds, values }];
    const [canvas, points] = [this.canvas, this.#points];
    const [pen, output] = [canvas.getContext("2d"), canvas.parentElement?.querySelector("output")];
    if (!pen || !output) return;
    output.textContent = caption;
    [canvas.width, canvas.height] = [canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio];
    const all = points.flatMap((point) => point.values);
    const [low, high] = [this.fromZero ? 0 : Math.min(...all), Math.max(...all)];
    const [first, span] = [points[0].seconds, Math.max(5, seconds - points[0].seconds)];
    Object.assign(pen, { lineWidth: 1.5 * devicePixelRatio, lineJoin: "round" });
    values.forEach((_, curve) => {
      pen.beginPath();
      for (const point of points) {
        const height = high > low ? (point.values[curve] - low) / (high - low) : 0;
        pen.lineTo(((point.seconds - first) / span) * canvas.width, (0.9 - 0.8 * height) * canvas.height);
      }
      pen.strokeStyle = kindColour(curve);
      pen.stroke();
    });
  }
}
