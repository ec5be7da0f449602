// The kill-cam: the last moments through the killer's eyes, from the glimpses that the server sends its victim.

/** @import { Point } from "./facts.js" */
/** @import { Glimpse, Player, Rocket } from "./game.js" */
/** @import { Entity } from "foretick" */
/** @typedef {Glimpse["Killer"]} Figure */

/** @param {number} from @param {number} to @param {number} share */
const mix = (from, to, share) => from + (to - from) * share;

/** @param {Point} from @param {Point} to @param {number} share @returns {[number, number, number]} */
const mixPoints = (from, to, share) => [mix(from[0], to[0], share), mix(from[1], to[1], share), mix(from[2], to[2], share)];

/** @param {Figure} from @param {Figure | undefined} next @param {number} share @param {number} seconds Between the two. @returns {Entity<Player>} */
function playerOf(from, next, share, seconds) {
  const to = next?.Life === from.Life ? next : from;
  const [a, b] = [from.Stance, to.Stance];
  const turn = Math.atan2(Math.sin(b.Yaw - a.Yaw), Math.cos(b.Yaw - a.Yaw));
  return {
    id: from.Life, own: false, Seat: from.Seat, Health: 0, Rockets: 0, Reload: 0, Grounded: false,
    Pos: mixPoints(a.Pos, b.Pos, share), Vel: [(b.Pos[0] - a.Pos[0]) / seconds, (b.Pos[1] - a.Pos[1]) / seconds, 0],
    Yaw: a.Yaw + turn * share, Pitch: mix(from.Pitch, to.Pitch, share), Duck: mix(a.Duck, b.Duck, share),
  };
}

export class KillCam {
  /** Oldest first. @type {Glimpse[]} */
  #glimpses = [];
  /** The seconds until the kill at which it is. */
  #before = 0;

  get playing() {
    return this.#glimpses.length > 0;
  }

  /** Whether it has reached the fatal picture, which it then holds. */
  get fatal() {
    return this.playing && this.#before === 0;
  }

  /** @param {Glimpse} glimpse */
  add(glimpse) {
    if (glimpse.Before >= (this.#glimpses.at(-1)?.Before ?? 0)) [this.#glimpses, this.#before] = [[], glimpse.Before];
    this.#glimpses.push(glimpse);
  }

  stop() {
    this.#glimpses = [];
  }

  /** Moves on, as far as glimpses have come, and returns the picture if there is one. @param {number} dt */
  advance(dt) {
    const newest = this.#glimpses.at(-1);
    if (!newest) return undefined;
    this.#before = Math.max(this.#before - dt, newest.Before);
    const index = this.#glimpses.findLastIndex((glimpse) => glimpse.Before >= this.#before);
    const [from, to] = [this.#glimpses[index], this.#glimpses[index + 1] ?? newest];
    const seconds = from.Before - to.Before || 1;
    const share = (from.Before - this.#before) / seconds;
    /** @type {Entity<Rocket>[]} */
    const rockets = from.Flights.slice(0, from.FlightCount).map(({ Rocket, Pos, Vel }) => {
      const next = to.Flights.find((flight) => flight.Rocket === Rocket)?.Pos ?? Pos;
      return { id: Rocket, own: false, Pos: mixPoints(Pos, next, share), Vel, Seat: 0, Age: 0 };
    });
    return {
      killer: playerOf(from.Killer, to.Killer, share, seconds),
      Player: from.Figures.slice(0, from.FigureCount).map((figure) => playerOf(figure, to.Figures.find(({ Life }) => Life === figure.Life), share, seconds)),
      Rocket: rockets,
    };
  }
}
