// Loads a game's wasm, once for each URL.

import { Cursor, changesCodec, codecOf } from "./values.js";

/** @import { Codec, Shape } from "./values.js" */

/**
 * @typedef {object} Handle The Go side of one client. Methods that can fail return the error's text, or "".
 * @property {"webtransport" | "websocket"} transport
 * @property {number} inbox The address to write arguments at.
 * @property {any} extras
 * @property {() => number} frame Returns the address of its reply.
 * @property {(ticket: string, room: string) => string} ask
 * @property {(kind: number) => string} send
 * @property {(kind: number) => string} joinWith
 * @property {((link: object) => string) | undefined} setLink
 * @property {((trace?: Uint8Array) => string) | undefined} setTrace
 * @property {() => boolean} close Reports whether the connection has ended at once.
 * @property {() => import("./bridge.js").Ending} finish Frees the Go side of a client that has ended.
 */

/** @typedef {"entities" | "singletons" | "grids" | "events" | "messages"} Role */
/** @typedef {{ name: string, role: Role, index: number, codec: Codec, grid?: import("./grid.js").Geometry }} Kind */
/** @typedef {"input" | "request" | "options" | "status" | "outcome" | "correction" | "level"} Part Only some games have the last. */
/** @typedef {Record<Part, Shape> & { kinds: (Pick<Kind, "name" | "role" | "grid"> & { shape: Shape, large?: boolean })[] }} Description */
/** @typedef {{ url: string, transport: string, simulated: boolean, onPacket: () => void, levels?: import("./levels.js").LevelStore }} Dial */

/**
 * @typedef {object} Program
 * @property {Cursor} cursor
 * @property {Kind[]} kinds
 * @property {Record<Part, Codec>} codecs
 * @property {(request: Dial) => Promise<Handle>} dial
 * @property {boolean} exited After a panic.
 */

/** @type {Map<string, Promise<Program>>} */
const programs = new Map();

/** @param {string} url Of the wasm, with wasm_exec.js beside it. */
export function load(url) {
  const program = programs.get(url) ?? start(url);
  programs.set(url, program);
  program.catch(() => programs.delete(url));
  return program;
}

/** @param {string} url */
async function compile(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`cannot load ${url}: status ${response.status}`);
  return WebAssembly.compileStreaming(response);
}

/** @param {string} url @returns {Promise<Program>} */
async function start(url) {
  const [module] = await Promise.all([compile(url), import(new URL("wasm_exec.js", url).href)]);
  const globals = /** @type {any} */ (globalThis);
  const go = new globals.Go();
  const instance = await WebAssembly.instantiate(module, go.importObject);
  const ready = (go.env.FORETICK_READY = `foretick ${Math.random()}`);
  /** @type {[Description, Function]} */
  const [{ kinds, ...parts }, dial] = await new Promise((resolve, reject) => {
    globals[ready] = (/** @type {[Description, Function]} */ ...exported) => resolve(exported);
    go.run(instance).then(() => {
      programs.delete(url);
      reject(new Error("the wasm exited without calling bridge.Export; the console may say why"));
    }, reject);
  }).finally(() => delete globals[ready]);
  const codecs = Object.entries(parts).map(([name, shape]) => [name, codecOf(shape, name)]);
  return {
    cursor: new Cursor(/** @type {WebAssembly.Memory} */ (instance.exports.mem)),
    kinds: kinds.map(({ name, role, grid, shape, large }, index) => {
      const codec = large ? changesCodec(shape, name) : codecOf(shape, name, true);
      return { name, role, grid, index, codec };
    }),
    codecs: Object.fromEntries(codecs),
    dial: (request) => new Promise((resolve, reject) => dial(request, resolve, (/** @type {string} */ why) => reject(new Error(why)))),
    get exited() {
      return go.exited;
    },
  };
}
