// The items, and their pixel art.

export const [BEDROCK, FLOOR, TORCH, ROCK, BRICK, COAL, GOLD, GEM] = [0, 1, 2, 3, 4, 5, 6, 7];
/** By item. The colour is that of its chips, and of its dot on the map. */
export const ITEMS = [
  { name: "Bedrock", color: "#07060a" },
  { name: "Floor", color: "#8a7458" },
  { name: "Torch", color: "#ff9d3c" },
  { name: "Rock", color: "#3b3a48" },
  { name: "Brick", color: "#b5654a" },
  { name: "Coal", color: "#15141b" },
  { name: "Gold", color: "#ffd34d" },
  { name: "Gem", color: "#5ff2e6" },
];
/** The pixels of art along a cell's side. */
export const ART = 16;

/** The hues of rock and of the floor, by depth. */
const HUES = [[225, 32], [235, 28], [170, 70], [280, 330], [10, 20], [205, 200]];
const VARIANTS = 8;

/** @typedef {CanvasRenderingContext2D} Pen */

export const isSolid = (/** @type {number} */ item) => item !== FLOOR && item !== TORCH;

/** Returns a number from 0 to 1 that depends only on its arguments. @param {number} a @param {number} b */
export function noise(a, b) {
  const mixed = Math.imul(a, 374761393) + Math.imul(b, 668265263);
  return (Math.imul(mixed ^ (mixed >>> 13), 1274126177) >>> 8) / 2 ** 24;
}

/** @param {number} width @param {number} height */
export function newPen(width, height) {
  return /** @type {Pen} */ (Object.assign(document.createElement("canvas"), { width, height }).getContext("2d"));
}

/** @param {Pen} pen @param {string} color @param {number} x @param {number} y @param {number} width @param {number} height */
export function box(pen, color, x, y, width, height) {
  pen.fillStyle = color;
  pen.fillRect(x, y, width, height);
}

/** Returns a function that paints an item's art for a cell, in the colours of a depth. @param {number} depth */
export function tileSet(depth) {
  const atlas = newPen(VARIANTS * ART, ITEMS.length * ART);
  for (let item = 0; item < ITEMS.length; item++) {
    for (let variant = 0; variant < VARIANTS; variant++) {
      atlas.setTransform(1, 0, 0, 1, variant * ART, item * ART);
      paintArt(atlas, item, variant, HUES[depth % HUES.length]);
    }
  }
  return (/** @type {Pen} */ pen, /** @type {number} */ item, /** @type {number} */ x, /** @type {number} */ y) =>
    pen.drawImage(atlas.canvas, Math.floor(noise(x, y) * VARIANTS) * ART, item * ART, ART, ART, 0, 0, ART, ART);
}

/** @param {Pen} pen @param {number} item @param {number} variant @param {number[]} hues */
function paintArt(pen, item, variant, [rock, floor]) {
  let drawn = 0;
  const random = (/** @type {number} */ below) => Math.floor(noise(variant * 8 + item, drawn++) * below);
  if (item === BRICK) return paintBricks(pen, random);
  const [hue, saturation, lightness] = isSolid(item) ? [rock, 14, 36] : [floor, 26, 56];
  const shade = (/** @type {number} */ by) => `hsl(${hue} ${saturation}% ${lightness + by}%)`;
  box(pen, shade(0), 0, 0, ART, ART);
  for (let i = 0; i < 9; i++) {
    const [x, y, width] = [random(12), random(13), 1 + random(4)];
    if (!isSolid(item)) box(pen, shade(random(9) - 5), x, y, width, 1);
    else box(pen, shade(random(12) - 6), x, y, width + 1, 3);
  }
  if (item < COAL) return;
  for (const [left, top] of [[1, 1], [9, 2], [4, 7]]) {
    const [x, y] = [left + random(3), top + random(2)];
    box(pen, "#0006", x, y + 2, 4, 2);
    box(pen, ITEMS[item].color, x, y, item === GEM ? 3 : 4, item === GEM ? 4 : 3);
    box(pen, item === COAL ? "#fff4" : "#fffc", x, y, 2, 1);
  }
}

/** @param {Pen} pen @param {(below: number) => number} random */
function paintBricks(pen, random) {
  box(pen, "#4d2c26", 0, 0, ART, ART);
  for (let row = 0; row < 4; row++) {
    for (const [x, width] of row % 2 ? [[0, 3], [4, 7], [12, 4]] : [[0, 7], [8, 7]]) {
      box(pen, `hsl(15 42% ${44 + random(10)}%)`, x, 4 * row, width, 3);
    }
  }
}

/** Paints an item as it looks in a bag, within a square. @param {Pen} pen @param {number} item @param {number} x @param {number} y @param {number} size */
export function paintIcon(pen, item, x, y, size) {
  const unit = size / 8;
  /** @param {string} color @param {number[]} place */
  const part = (color, [left, top, width, height]) => box(pen, color, x + left * unit, y + top * unit, width * unit, height * unit);
  const { color } = ITEMS[item];
  if (item === TORCH) {
    part("#8a5a2b", [3, 4, 2, 4]);
    part(color, [2, 1, 4, 3]);
    part("#fff0b0", [3, 2, 2, 2]);
  } else if (item === GEM) {
    part(color, [1, 2, 6, 3]);
    part(color, [3, 1, 2, 6]);
    part("#fff", [2, 2, 2, 1]);
  } else {
    part(color, [1, 2, 6, 4]);
    part("#fff5", [1, 2, 6, 1]);
  }
}
