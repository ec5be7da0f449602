// Plays a foretick game from a page. The game's own Go code runs as wasm.

import { GridReader } from "./grid.js";
import { LevelStore } from "./levels.js";
import { PictureReader } from "./picture.js";
import { load } from "./program.js";

/** @import { Handle, Program } from "./program.js" */

/** @typedef {{ input: object, level?: object, entities: object, singletons: object, events: object, messages: object, grids?: object }} Game The type that package declare generates. */
/** @template T @typedef {T & { id: number, own: boolean }} Entity */
/** @template T @typedef {import("./grid.js").Grid<T>} Grid */
/** @template T @typedef {T extends object ? { [K in keyof T]?: Some<T[K]> } : T} Some A value whose missing parts are zero. */
/**
 * @template {Game} G
 * @typedef {{ [K in keyof G["entities"]]: readonly Entity<G["entities"][K]>[] } & Partial<G["singletons"]>} Picture
 */
/**
 * @template {Game} G
 * @typedef {{ [K in keyof G["messages"]]: [K, Some<G["messages"][K]>] }[keyof G["messages"]]} NamedMessage A message kind's name, and a message of that kind.
 */

/**
 * @typedef {object} Options As foretick.Options.
 * @property {boolean} noPrediction
 * @property {boolean} noReconciliation
 * @property {boolean} noInterpolation
 * @property {boolean} noEasing Turns error smoothing off.
 * @property {boolean} linear
 * @property {number} delay The interpolation delay in ms, up to 1,000; 0 adapts.
 */

/**
 * @typedef {Record<"roundTrip" | "delay" | "margin" | "loss" | "inputs" | "unconfirmed" | "corrections" | "lastCorrection" |
 *   "largestCorrection" | "snapshots" | "snapshotsLost" | "packetsUp" | "packetsDown" | "bytesUp" | "bytesDown" |
 *   "rate", number> & {limited: boolean}} Stats
 *   As foretick.Stats, with times in ms.
 */

/**
 * @typedef {object} Link As network.Conditions, with times in ms.
 * @property {number} [rtt]
 * @property {number} [jitter]
 * @property {boolean} [reorder]
 * @property {number} [loss]
 * @property {number} [burst]
 * @property {number} [duplicate]
 * @property {number} [bytesPerSecond]
 */

/** @typedef {{ status: typeof STATUSES[number], wasForeseen: boolean, step: number, ordinal: number }} Outcome As foretick.Outcome. */
/** @typedef {{ step: number, entity: number, field: string, predicted: string, server: string, size: number }} Correction */

/**
 * @typedef {object} Ending
 * @property {"server" | "left" | "timeout" | "mismatch" | "lost" | "crash"} cause
 * @property {string} reason
 * @property {boolean} delivered Whether all the messages that the page sent have reached the server.
 */

const STATUSES = /** @type {const} */ (["foreseen", "confirmed", "cancelled", "announced"]);
const [FROM_PAGE, FROM_PILOT, NEUTRAL] = [0, 1, 2];
const [LEVEL_TAG, CORRECTION_TAG, END_TAG] = [-1, 0xfffe, 0xffff];
const CONDITIONS = /** @type {const} */ (["rtt", "jitter", "reorder", "loss", "burst", "duplicate", "bytesPerSecond"]);

/** A visible page that runs no frame for this many ms is treated as hidden. */
const STALLED = 500;
/** While nothing arrives, a hidden page runs a frame this often, in ms, if the browser does not throttle its timers. */
const QUIET = 100;

/**
 * Loads the wasm and connects. Add the client's handlers before awaiting anything else: from then on it runs.
 *
 * @template {Game} G
 * @param {string} url Where the server has mounted its web.Listener.
 * @param {object} [settings]
 * @param {string} [settings.ticket] From your backend. It travels inside the connection, and works once.
 * @param {string} [settings.room] The room to ask for. With a ticket, the default is the ticket's.
 * @param {string} [settings.wasm] Its URL, with wasm_exec.js beside it. The default is game.wasm, beside this script.
 * @param {string} [settings.transport] Forces "webtransport" or "websocket".
 * @param {NamedMessage<G>} [settings.join] The message to join with.
 * @param {boolean} [settings.raw] Keeps `client.raw` filled.
 * @param {boolean} [settings.storeLevels] With false, levels are neither read from the browser's storage nor kept there.
 * @param {Link} [settings.link] Adds simulated conditions to the real network.
 * @returns {Promise<Client<G>>}
 */
export async function connect(url, settings = {}) {
  const { ticket = "", room = "", wasm = import.meta.resolve("./game.wasm"), transport = "", join, raw = false, link, storeLevels = true } = settings;
  if (typeof ticket !== "string" || typeof room !== "string") throw new TypeError("ticket and room must be strings");
  const program = await load(new URL(wasm, location.href).href);
  const waker = { wake() {} };
  const levels = storeLevels ? new LevelStore() : undefined;
  const handle = await program.dial({ url, transport, simulated: link !== undefined, onPacket: () => waker.wake(), levels });
  return new Client(program, handle, waker, { ticket, room, join, raw, link });
}

/** @param {string} problem */
function check(problem) {
  if (problem) throw new Error(problem);
}

/**
 * One player's end of a game. Get one from `connect`.
 * @template {Game} G
 */
export class Client {
  /** Whether it has joined, and not yet left. */
  playing = false;
  /** The player's id, or 0 until it has joined. */
  id = 0;
  /** The entity that Peer.Follow has named, or 0. */
  following = 0;
  /** The time on the server's clock at which others are drawn, in ms. */
  shown = 0;
  /** The room's level, once it has loaded. Each new level is a new object. @type {G["level"] | undefined} */
  level = undefined;
  /** Whether the server is waiting for the client to load a level. */
  loading = false;
  /** The share of that level that it has, from 0 to 1. */
  progress = 0;
  /** Why the connection has ended. @type {Ending | undefined} */
  ending = undefined;

  #program;
  #handle;
  #seen;
  #raw;
  #grids;
  #request;
  #status;
  /** Handlers by tag. @type {Map<number, Function[]>} */
  #handlers = new Map();
  /** When the last frame ran, and when the page last asked for one. */
  #lastFrame = performance.now();
  #lastAsked = -Infinity;
  #timer = 0;
  #leaving = false;

  /**
   * @param {Program} program
   * @param {Handle} handle
   * @param {{ wake: () => void }} waker
   * @param {{ ticket: string, room: string, join?: NamedMessage<G>, raw: boolean, link?: Link }} settings
   */
  constructor(program, handle, waker, { ticket, room, join, raw, link }) {
    this.#program = program;
    this.#handle = handle;
    this.#seen = new PictureReader(program.kinds);
    this.#raw = new PictureReader(program.kinds);
    this.#request = { dt: 0, source: NEUTRAL, raw };
    /** What to draw: own entities predicted, others interpolated. The next frame reuses its objects. */
    this.seen = /** @type {Picture<G>} */ (this.#seen.picture);
    /** The newest states received, if `connect` was asked for them. */
    this.raw = /** @type {Picture<G>} */ (this.#raw.picture);
    this.#grids = new GridReader(program.kinds);
    /** The cells that the client has, with its own predicted changes. */
    this.grids = /** @type {{ readonly [K in keyof G["grids"]]: Grid<G["grids"][K]> }} */ (this.#grids.grids);
    /** Change these at any time. @type {Options} */
    this.options = program.codecs.options.read(program.cursor.seek(handle.inbox));
    this.#status = program.codecs.status.read(program.cursor);
    /** @type {Readonly<Stats>} */
    this.stats = this.#status.stats;
    this.transport = handle.transport;
    /** What bridge.WithExtras returned. */
    this.extras = handle.extras;
    try {
      check(handle.ask(ticket, room));
      if (link) this.setLink(link);
      if (join) check(handle.joinWith(this.#writeMessage(join[0], join[1])));
    } catch (error) {
      this.close();
      throw error;
    }
    // Go is in the middle of a call, so the frame waits for it to return.
    waker.wake = () => this.#pageStalled && queueMicrotask(this.#idle);
    this.#timer = setTimeout(this.#idle);
  }

  /**
   * Runs a frame: predicts and sends the input, refills the picture and calls the handlers.
   * @param {Some<G["input"]> | null} input With null, the pilot of bridge.WithPilot plays.
   * @param {number} [now] As requestAnimationFrame gives it.
   */
  frame(input, now = performance.now()) {
    this.#lastAsked = performance.now();
    this.#run(input ? FROM_PAGE : FROM_PILOT, input, now);
  }

  /** Whether the page has stopped running frames. */
  get #pageStalled() {
    return performance.now() - this.#lastAsked > (document.hidden ? QUIET : STALLED);
  }

  /** Runs frames with a neutral input while the page runs none. */
  #idle = () => {
    if (this.ending) return;
    // Arming the timer anew for each packet keeps it out of a hidden tab's harshest throttling.
    clearTimeout(this.#timer);
    this.#timer = setTimeout(this.#idle, QUIET);
    if (this.#pageStalled) this.#run(NEUTRAL, null, performance.now());
  };

  /** @param {number} source @param {unknown} input @param {number} now */
  #run(source, input, now) {
    const { cursor, codecs, exited } = this.#program;
    if (exited) this.#end({ cause: "crash", reason: "the wasm has stopped; the console says why", delivered: false });
    if (this.ending) return;
    this.#request.source = source;
    this.#request.dt = Math.max(0, now - this.#lastFrame) || 0;
    codecs.request.write(cursor.seek(this.#handle.inbox), this.#request);
    codecs.options.write(cursor, this.options);
    codecs.input.write(cursor, input);
    this.#lastFrame += this.#request.dt;
    const reply = this.#handle.frame();
    if (this.#program.exited) return;
    const status = codecs.status.read(cursor.seek(reply), this.#status);
    ({ playing: this.playing, id: this.id, following: this.following, shown: this.shown, loading: this.loading, progress: this.progress } = status);
    this.#seen.read(cursor);
    if (this.#request.raw) this.#raw.read(cursor);
    this.#grids.read(cursor);
    const calls = this.#readCalls();
    if (status.newLevel) this.#readLevel(status.newLevel);
    if (calls) for (const call of calls) this.#call(...call);
    if (status.ended && !this.ending) this.#finish();
  }

  /** Reads all corrections, events and messages before calling any handler, since a handler may call into Go. */
  #readCalls() {
    const { cursor, codecs, kinds } = this.#program;
    /** @type {[number, ...unknown[]][] | undefined} */
    let pending;
    for (let tag; (tag = cursor.view.getUint16(cursor.take(2), true)) !== END_TAG; ) {
      const value = (tag === CORRECTION_TAG ? codecs.correction : kinds[tag].codec).read(cursor);
      const outcome = kinds[tag]?.role === "events" ? codecs.outcome.read(cursor) : undefined;
      if (outcome) outcome.status = STATUSES[outcome.status];
      (pending ??= []).push([tag, value, outcome]);
    }
    return pending;
  }

  /** @param {number} address */
  #readLevel(address) {
    const { cursor, codecs } = this.#program;
    this.level = codecs.level.read(cursor.seek(address));
    this.#call(LEVEL_TAG, this.level);
  }

  /** @param {number} tag @param {unknown[]} values */
  #call(tag, ...values) {
    for (const handler of this.#handlers.get(tag) ?? []) {
      try {
        handler(...values);
      } catch (error) {
        reportError(error);
      }
    }
  }

  #finish() {
    const ending = this.#handle.finish();
    this.#end(this.#leaving ? { ...ending, cause: "left" } : ending);
  }

  /** @param {Ending} ending */
  #end(ending) {
    if (this.ending) return;
    clearTimeout(this.#timer);
    this.playing = false;
    this.ending = ending;
    this.#call(END_TAG, ending);
  }

  /** @param {number} tag @param {Function} handler */
  #listen(tag, handler) {
    this.#handlers.set(tag, [...(this.#handlers.get(tag) ?? []), handler]);
  }

  /** @param {PropertyKey} name @param {"events" | "messages"} role */
  #kind(name, role) {
    const kind = this.#program.kinds.find((k) => k.name === name && k.role === role);
    if (!kind) throw new TypeError(`${String(name)} is not one of the game's ${role}`);
    return kind;
  }

  /** @template {keyof G["events"]} K @param {K} kind @param {(event: G["events"][K], outcome: Outcome) => void} handler */
  onEvent(kind, handler) {
    this.#listen(this.#kind(kind, "events").index, handler);
  }

  /** @template {keyof G["messages"]} K @param {K} kind @param {(message: G["messages"][K]) => void} handler */
  onMessage(kind, handler) {
    this.#listen(this.#kind(kind, "messages").index, handler);
  }

  /** Calls the handler with each new level, before any of its entities is in the picture. @param {(level: G["level"]) => void} handler */
  onLevel(handler) {
    this.#listen(LEVEL_TAG, handler);
  }

  /** @param {(correction: Correction) => void} handler */
  onCorrection(handler) {
    this.#listen(CORRECTION_TAG, handler);
  }

  /** @param {(ending: Ending) => void} handler */
  onEnd(handler) {
    this.#listen(END_TAG, handler);
  }

  /**
   * Queues a reliable message. It throws where foretick.Send returns an error.
   * @template {keyof G["messages"]} K @param {K} kind @param {Some<G["messages"][K]>} [message]
   */
  send(kind, message) {
    if (this.ending) throw new Error(`the connection has ended: ${this.ending.reason}`);
    check(this.#handle.send(this.#writeMessage(kind, message)));
  }

  /** @param {PropertyKey} name @param {unknown} message */
  #writeMessage(name, message) {
    const { codec, index } = this.#kind(name, "messages");
    codec.write(this.#program.cursor.seek(this.#handle.inbox), message);
    return index;
  }

  /** Changes the simulated network. A missing condition is 0. @param {Link} link */
  setLink(link) {
    this.#simulate("setLink", Object.fromEntries(CONDITIONS.map((key) => [key, Number(link[key] ?? 0)])));
  }

  /** Replays a trace on the simulated network. With no argument, it stops. @param {ArrayBuffer} [trace] From Trace.MarshalBinary. */
  setTrace(trace) {
    this.#simulate("setTrace", trace && new Uint8Array(trace));
  }

  /** @param {"setLink" | "setTrace"} method @param {any} value */
  #simulate(method, value) {
    const call = this.#handle[method];
    if (!call) throw new Error(`${method} needs a simulated network: pass connect a link`);
    if (!this.ending) check(call(value));
  }

  /** Leaves the game. If some message is still on its way, `onEnd` runs once that has arrived or time has run out. */
  close() {
    if (this.ending) return;
    this.#leaving = true;
    this.playing = false;
    if (this.#handle.close()) this.#finish();
  }
}
