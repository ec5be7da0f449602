// Chips and sparks.

import { FLOOR, ITEMS, ROCK, box } from "./tiles.js";

/** How long a chip flies, in ms. */
const LIFE = 450;

export class Effects {
  /** @type {{ x: number, y: number, dx: number, dy: number, color: string, born: number }[]} */
  #chips = [];
  /** When the player's own swing last met each monster. @type {Map<number, number>} */
  #struck = new Map();

  /** @param {import("./terrain.js").Client} client */
  constructor(client) {
    client.onEvent("Hit", ({ Monster }, { status }) => {
      const monster = client.seen.Monster.find(({ id }) => id === Monster);
      if (status !== "foreseen" || !monster) return;
      this.#struck.set(Monster, performance.now());
      this.#burst(monster.Pos.X, monster.Pos.Y, "#e59bff", monster.Health > 1 ? 8 : 28);
    });
  }

  /** @param {number} x @param {number} y @param {number} was @param {number} is */
  cellChanged(x, y, was, is) {
    const item = was === FLOOR ? is : was;
    this.#burst(x + 0.5, y + 0.5, item === ROCK ? "#9a9bb0" : ITEMS[item].color, is === FLOOR ? 14 : 5);
  }

  /** @param {number} monster */
  isStruck(monster) {
    return this.#struck.has(monster);
  }

  /** @param {number} x @param {number} y @param {string} color @param {number} count */
  #burst(x, y, color, count) {
    for (let i = 0; i < count; i++) {
      const [angle, reach] = [2 * Math.PI * Math.random(), 0.3 + Math.random()];
      this.#chips.push({ x, y, dx: reach * Math.cos(angle), dy: reach * Math.sin(angle), color, born: performance.now() });
    }
  }

  /** @param {import("./tiles.js").Pen} pen @param {number} now */
  draw(pen, now) {
    for (const [monster, at] of this.#struck) if (now - at > 90) this.#struck.delete(monster);
    this.#chips = this.#chips.filter(({ born }) => now - born < LIFE);
    for (const { x, y, dx, dy, color, born } of this.#chips) {
      const age = Math.max(0, now - born) / LIFE;
      const size = 0.18 * (1 - age * age);
      box(pen, color, x + dx * age, y + dy * age - 2 * age * (1 - age), size, size);
    }
  }
}
