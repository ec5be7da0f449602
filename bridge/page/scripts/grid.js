// Keeps the regions of each grid that the client has. bridge/internal/interop/grid.go has the format.

/** @import { Codec, Cursor } from "./values.js" */
/** @import { Kind } from "./program.js" */

/** @typedef {readonly [number, number, number]} Size In cells, along x, y and z. */
/** @typedef {{ size: Size, regionSize: Size }} Geometry */
/** @template T @typedef {T extends object ? { readonly [K in keyof T]: Frozen<T[K]> } : T} Frozen */
/** @template T @typedef {{ x: number, y: number, z: number, value: Frozen<T> | undefined }} CellChange */

/**
 * @template T
 * @typedef {object} Grid
 * @property {Size} size In two dimensions, the last is 1.
 * @property {Size} regionSize Cells arrive and go in boxes of this size.
 * @property {(x: number, y: number, z?: number) => Frozen<T> | undefined} get
 *   Returns a cell, or undefined if the client does not have it or it is outside the grid. Coordinates are rounded down.
 * @property {() => Generator<CellChange<T>, void, void>} changes
 *   Yields the cells that have changed, arrived or gone since the last call. If the loop breaks, the next call goes on from there.
 */

/**
 * @typedef {object} Region
 * @property {unknown[] | undefined} cells By place. It is undefined once the region has gone.
 * @property {Uint8Array} flags By place.
 */

const PER_REGION = 256;
const END_OF_SPANS = 0xffffffff;
/** A cell's flags: `changes` has yet to yield it, and `changes` last yielded it with a value. */
const [CHANGED, REPORTED] = [1, 2];

/** Cells that are equal may share a value, so the page must not be able to change one. @param {any} value */
function deepFreeze(value) {
  if (typeof value === "object") Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}

/** Reports whether the next `size` bytes repeat those before them. @param {Cursor} c @param {number} size */
function repeats({ bytes, at }, size) {
  for (let i = at; i < at + size; i++) {
    if (bytes[i] !== bytes[i - size]) return false;
  }
  return size > 0;
}

/** The cells of one grid. */
class Cells {
  /** Those that the client has, and those whose departure `changes` has yet to yield. @type {Map<number, Region>} */
  regions = new Map();
  /** The regions with a cell that is flagged CHANGED. @type {Map<number, Region>} */
  changed = new Map();

  /** @param {Geometry} geometry @param {Codec} codec */
  constructor({ size, regionSize }, codec) {
    this.size = size;
    this.regionSize = regionSize;
    this.regionCounts = size.map((cells, axis) => Math.ceil(cells / regionSize[axis]));
    this.codec = codec;
  }

  /** @param {number} x @param {number} y @param {number} z */
  get(x, y, z) {
    const { size, regionSize: side, regionCounts: counts } = this;
    if (!(x >= 0 && y >= 0 && z >= 0 && x < size[0] && y < size[1] && z < size[2])) return undefined;
    const index = (Math.floor(z / side[2]) * counts[1] + Math.floor(y / side[1])) * counts[0] + Math.floor(x / side[0]);
    const place = ((z & (side[2] - 1)) * side[1] + (y & (side[1] - 1))) * side[0] + (x & (side[0] - 1)); // each side is a power of two
    return this.regions.get(index)?.cells?.[place];
  }

  *changes() {
    for (const [index, region] of this.changed) {
      for (let place = 0; place < PER_REGION; place++) {
        if (!(region.flags[place] & CHANGED)) continue;
        const value = region.cells?.[place];
        region.flags[place] = value === undefined ? 0 : REPORTED;
        yield this.describe(index, place, value);
      }
      this.settle(index);
    }
  }

  /** @param {number} index Of a region. @param {number} place @param {unknown} value */
  describe(index, place, value) {
    const [x, y, z] = this.regionSize.map((side, axis) => {
      const coordinate = (index % this.regionCounts[axis]) * side + (place % side);
      index = Math.floor(index / this.regionCounts[axis]);
      place = Math.floor(place / side);
      return coordinate;
    });
    return { x, y, z, value };
  }

  /** Unlists a region if it has no change left to yield. A frame inside the page's loop may have added one. @param {number} index */
  settle(index) {
    const region = this.regions.get(index);
    if (!region || region.flags.some((flags) => flags & CHANGED)) return;
    this.changed.delete(index);
    if (!region.cells) this.regions.delete(index);
  }

  /** @param {Cursor} c */
  read(c) {
    for (let index; (index = c.view.getUint32(c.take(4), true)) !== END_OF_SPANS; ) {
      const first = c.bytes[c.take(1)];
      const count = c.view.getUint16(c.take(2), true);
      const region = this.regions.get(index) ?? { cells: undefined, flags: new Uint8Array(PER_REGION) };
      this.regions.set(index, region);
      this.changed.set(index, region);
      if (count > 0) this.readSpan(c, region, first, first + count);
      else this.drop(index, region);
    }
  }

  /** @param {Cursor} c @param {Region} region @param {number} first @param {number} end */
  readSpan(c, region, first, end) {
    const cells = (region.cells ??= new Array(PER_REGION));
    let size = 0; // of the last value
    for (let place = first; place < end; place++) {
      const start = c.at;
      if (repeats(c, size)) {
        c.take(size);
        cells[place] = cells[place - 1];
      } else {
        cells[place] = deepFreeze(this.codec.read(c));
      }
      size = c.at - start;
      region.flags[place] |= CHANGED;
    }
  }

  /** Only the cells that the page was told of are yielded as gone. @param {number} index @param {Region} region */
  drop(index, region) {
    region.cells = undefined;
    region.flags = region.flags.map((flags) => (flags & REPORTED ? REPORTED | CHANGED : 0));
    this.settle(index);
  }
}

export class GridReader {
  /** By the name of the cell's type. @type {Record<string, Grid<any>>} */
  grids = {};
  /** @type {Cells[]} */
  #all = [];

  /** @param {Kind[]} kinds */
  constructor(kinds) {
    for (const { name, grid, codec } of kinds) {
      if (!grid) continue;
      const cells = new Cells(deepFreeze(grid), codec);
      this.#all.push(cells);
      this.grids[name] = { ...grid, get: (x, y, z = 0) => cells.get(x, y, z), changes: () => cells.changes() };
    }
  }

  /** @param {Cursor} c */
  read(c) {
    for (const cells of this.#all) cells.read(c);
  }
}
