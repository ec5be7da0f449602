// Keeps pictures of the map, and repaints only the cells that have changed.

import { ART, BEDROCK, ITEMS, box, isSolid, newPen, noise, tileSet } from "./tiles.js";

/** @typedef {import("foretick").Client<import("./game.js").default>} Client */
/** @typedef {import("./tiles.js").Pen} Pen */
/** @typedef {{ X: number, Y: number }} Vec */

/** The side of one picture, in cells. It is that of a region. */
const CHUNK = 16;
const CRACKS = [[7, 4, 1, 4], [8, 7, 3, 1], [5, 3, 2, 1], [4, 8, 4, 1], [10, 8, 1, 4], [3, 9, 1, 3], [8, 1, 1, 3], [11, 5, 3, 1], [1, 5, 4, 1]];

export class Terrain {
  /** How many cells were dug out or built on within sight. */
  changed = 0;

  /** By the index of the chunk's first cell. @type {Map<number, Pen>} */
  #chunks = new Map();
  /** The cells to repaint. @type {Set<number>} */
  #stale = new Set();
  #paintArt = tileSet(0);
  #client;
  #onChange;

  /** @param {Client} client @param {(x: number, y: number, was: number, is: number) => void} onChange Gets each change to a cell that was known. */
  constructor(client, onChange) {
    this.#client = client;
    this.#onChange = onChange;
    this.side = client.grids.Tile.size[0];
    /** Row by row. A cell that is not known has BEDROCK. */
    this.items = new Uint8Array(this.side ** 2);
    this.cracks = new Uint8Array(this.side ** 2);
    /** Has a pixel for each cell that has been known on this level. */
    this.overview = newPen(this.side, this.side);
    client.onLevel(({ Depth }) => {
      this.#paintArt = tileSet(Depth);
      this.#chunks.clear();
      this.items.fill(BEDROCK);
      this.overview.clearRect(0, 0, this.side, this.side);
    });
  }

  get regions() {
    return this.#chunks.size;
  }

  /** @param {number} x @param {number} y */
  itemAt(x, y) {
    return x >= 0 && y >= 0 && x < this.side && y < this.side ? this.items[y * this.side + x] : BEDROCK;
  }

  update() {
    for (const { x, y, value } of this.#client.grids.Tile.changes()) {
      const i = y * this.side + x;
      const [was, cracked] = [this.items[i], this.cracks[i]];
      this.items[i] = value?.Item ?? BEDROCK;
      this.cracks[i] = value?.Cracks ?? 0;
      if (!value) {
        this.#chunks.delete(i);
        continue;
      }
      if (was !== BEDROCK && (was !== value.Item || cracked < value.Cracks)) this.#onChange(x, y, was, value.Item);
      if (was !== BEDROCK && was !== value.Item) this.changed++;
      box(this.overview, ITEMS[value.Item].color, x, y, 1, 1);
      for (const near of [i, i - 1, i + 1, i - this.side, i + this.side]) this.#stale.add(near);
    }
    for (const i of this.#stale) {
      if (this.items[i]) this.#repaint(i % this.side, Math.floor(i / this.side));
    }
    this.#stale.clear();
  }

  /** @param {number} x @param {number} y */
  #repaint(x, y) {
    const [i, column, row] = [y * this.side + x, x % CHUNK, y % CHUNK];
    const first = i - row * this.side - column;
    const pen = this.#chunks.get(first) ?? newPen(CHUNK * ART, CHUNK * ART);
    this.#chunks.set(first, pen);
    pen.setTransform(1, 0, 0, 1, column * ART, row * ART);
    this.#paintArt(pen, this.items[i], x, y);
    if (isSolid(this.items[i])) this.#paintWall(pen, x, y);
    else this.#paintGround(pen, x, y);
    for (const [left, top, width, height] of CRACKS.slice(0, 4 * this.cracks[i])) box(pen, "#0b0910", left, top, width, height);
  }

  /** Gives a wall edges towards open cells, and a front. @param {Pen} pen @param {number} x @param {number} y */
  #paintWall(pen, x, y) {
    const open = (/** @type {number} */ dx, /** @type {number} */ dy) => !isSolid(this.itemAt(x + dx, y + dy));
    if (open(0, -1)) box(pen, "#fff4", 0, 0, ART, 1);
    if (open(-1, 0)) box(pen, "#fff2", 0, 0, 1, ART);
    if (open(1, 0)) box(pen, "#0005", ART - 1, 0, 1, ART);
    if (!open(0, 1)) return;
    box(pen, "#fff3", 0, 10, ART, 1);
    box(pen, "#0c081499", 0, 11, ART, 5);
  }

  /** @param {Pen} pen @param {number} x @param {number} y */
  #paintGround(pen, x, y) {
    const water = this.#client.level?.Water;
    if (water?.[y * this.side + x]) {
      box(pen, "#1f74c4c0", 0, 0, ART, ART);
      box(pen, "#fff4", Math.floor(10 * noise(y, x)), 4 + Math.floor(10 * noise(x, -y)), 5, 1);
      if (!water[(y - 1) * this.side + x]) box(pen, "#0b2c5080", 0, 0, ART, 2);
    }
    if (isSolid(this.itemAt(x, y - 1))) box(pen, "#0004", 0, 0, ART, 3);
    if (isSolid(this.itemAt(x - 1, y))) box(pen, "#0002", 0, 0, 2, ART);
  }

  /** Draws with a pen whose unit is a cell. @param {Pen} pen */
  draw(pen) {
    const { a: scale, e: left, f: top } = pen.getTransform();
    pen.save();
    pen.resetTransform();
    for (const [first, chunk] of this.#chunks) {
      // Whole pixels leave no seams.
      const [x, y] = [left + scale * (first % this.side), top + scale * Math.floor(first / this.side)];
      pen.drawImage(chunk.canvas, Math.floor(x), Math.floor(y), Math.ceil(scale * CHUNK), Math.ceil(scale * CHUNK));
    }
    pen.restore();
  }
}
