// What fades: the ball's trail, the ring of a kick and the cheer for a goal.

import { circle, line } from "./pen.js";

/** @import { Pen, Point } from "./pen.js" */

/** How long each lasts, in ms. */
const [TRAIL, RING, CHEER] = [260, 300, 1400];
/** A ball that has moved further than this in a frame was put there, in metres. */
const LEAP = 3;
const SPARKS = 48;

export class Effects {
  /** @type {(Point & { at: number })[]} */
  #trail = [];
  #ring = { X: 0, Y: 0, at: -Infinity };
  #cheer = { X: 0, color: "", at: -Infinity };

  /** @param {Point} point */
  kick({ X, Y }) {
    this.#ring = { X, Y, at: performance.now() };
  }

  /** @param {number} X Of the goal. @param {string} color */
  goal(X, color) {
    this.#cheer = { X, color, at: performance.now() };
  }

  /** @param {Pen} pen @param {Point} ball @param {number} width */
  drawTrail(pen, { X, Y }, width) {
    const [now, last] = [performance.now(), this.#trail.at(-1)];
    const leapt = last && Math.hypot(X - last.X, Y - last.Y) > LEAP;
    this.#trail = [...this.#trail.filter((point) => !leapt && now - point.at < TRAIL), { X, Y, at: now }];
    for (let from = 0; from < this.#trail.length - 1; from += 2) {
      const points = this.#trail.slice(from).map((point) => /** @type {[number, number]} */ ([point.X, point.Y]));
      pen.stroke(line(...points), "#ffffff12", (width * (from + 2)) / (this.#trail.length + 1));
    }
  }

  /** @param {Pen} pen */
  draw(pen) {
    fade(pen, this.#ring.at, RING, (age) => pen.stroke(circle(this.#ring, 0.4 + 1.3 * Math.sqrt(age)), "#ffffff", 0.12));
    fade(pen, this.#cheer.at, CHEER, (age) => {
      const { X, color } = this.#cheer;
      for (let i = 0; i < SPARKS; i++) {
        const reach = (2 + (i % 7)) * Math.sqrt(age);
        pen.fill(circle({ X: X - Math.sign(X) * Math.abs(Math.cos(i)) * reach, Y: Math.sin(i) * reach }, 0.13), i % 3 ? color : "#ffffff");
      }
      pen.text("GOAL", { X: 0, Y: -3.6 }, 2.6 + Math.sqrt(age), color);
    });
  }
}

/** @param {Pen} pen @param {number} start @param {number} length @param {(age: number) => void} draw Gets from 0 to 1. */
function fade(pen, start, length, draw) {
  const age = (performance.now() - start) / length;
  if (age >= 1) return;
  pen.apart((context) => {
    context.globalAlpha = 1 - age * age;
    draw(age);
  });
}
