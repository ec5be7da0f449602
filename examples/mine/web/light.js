// Torchlight, which spreads from cell to cell and fades fast in walls.

import { GEM, TORCH, isSolid, newPen } from "./tiles.js";

/** The cells that are lit: those on the screen, and those whose light can reach it. */
const [COLUMNS, ROWS] = [48, 34];
/** How much light a cell takes. */
const [OPEN_LOSS, WALL_LOSS] = [0.095, 0.2];

export class Light {
  #levels = new Float32Array(COLUMNS * ROWS);
  #losses = new Float32Array(COLUMNS * ROWS);
  #pen = newPen(COLUMNS, ROWS);
  #image = new ImageData(COLUMNS, ROWS);
  #left = 0;
  #top = 0;
  /** The centres of the torches in range. @type {import("./terrain.js").Vec[]} */
  torches = [];

  /** Starts a frame with the light of the map itself. @param {import("./terrain.js").Terrain} terrain @param {import("./terrain.js").Vec} centre @param {number} now */
  begin(terrain, centre, now) {
    this.#left = Math.floor(centre.X) - COLUMNS / 2;
    this.#top = Math.floor(centre.Y) - ROWS / 2;
    this.torches = [];
    for (let i = 0; i < this.#levels.length; i++) {
      const [x, y] = [this.#left + (i % COLUMNS), this.#top + Math.floor(i / COLUMNS)];
      const item = terrain.itemAt(x, y);
      this.#losses[i] = isSolid(item) ? WALL_LOSS : OPEN_LOSS;
      this.#levels[i] = item === TORCH ? 1.05 + 0.03 * Math.sin(now / 90 + 7 * x + 3 * y) : item === GEM ? 0.4 : 0;
      if (item === TORCH) this.torches.push({ X: x + 0.5, Y: y + 0.5 });
    }
  }

  /** Adds a lamp, to the four cells around it so that it moves smoothly. @param {import("./terrain.js").Vec} at @param {number} level */
  add({ X, Y }, level) {
    const [x, y] = [X - 0.5 - this.#left, Y - 0.5 - this.#top];
    for (const column of [Math.floor(x), Math.ceil(x)]) {
      for (const row of [Math.floor(y), Math.ceil(y)]) {
        if (column < 0 || column >= COLUMNS || row < 0 || row >= ROWS) continue;
        const i = row * COLUMNS + column;
        this.#levels[i] = Math.max(this.#levels[i], level - OPEN_LOSS * Math.hypot(column - x, row - y));
      }
    }
  }

  /** Passes light on through all cells in one order. @param {1 | -1} way */
  #spread(way) {
    const [levels, losses] = [this.#levels, this.#losses];
    const from = (/** @type {number} */ i, /** @type {number} */ distance) => levels[i] - distance * losses[i];
    for (let n = COLUMNS + 1; n < levels.length; n++) {
      const i = way > 0 ? n : levels.length - 1 - n;
      const before = i - way * COLUMNS;
      levels[i] = Math.max(levels[i], from(i - way, 1), from(before, 1), from(before - 1, Math.SQRT2), from(before + 1, Math.SQRT2));
    }
  }

  /** Darkens what a pen has drawn. Its unit is a cell. @param {import("./tiles.js").Pen} pen */
  draw(pen) {
    for (const way of /** @type {const} */ ([1, -1, 1, -1])) this.#spread(way);
    const { data } = this.#image;
    this.#levels.forEach((level, i) => {
      data[4 * i] = 26 + 260 * level;
      data[4 * i + 1] = 27 + 205 * level;
      data[4 * i + 2] = 48 + 125 * level;
      data[4 * i + 3] = 255;
    });
    this.#pen.putImageData(this.#image, 0, 0);
    pen.save();
    Object.assign(pen, { globalCompositeOperation: "multiply", imageSmoothingEnabled: true });
    pen.drawImage(this.#pen.canvas, this.#left, this.#top);
    pen.restore();
  }
}
