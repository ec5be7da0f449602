// Draws the cave around the player.

import { colors } from "foretick/demo";
import { Light } from "./light.js";
import { paintChest, paintDoor, paintEyes, paintMiner, paintMonster, paintStairs, paintTorch } from "./sprites.js";
import { ART, BEDROCK, ITEMS, box, isSolid } from "./tiles.js";

/** @import { Cave, Miner } from "./game.js" */
/** @import { Vec } from "./terrain.js" */

/** The cells across the screen. */
const VIEW = 28;
/** How near a door or a chest must be for the player to use it. */
const REACH = 1.6;

export const distance = (/** @type {Vec} */ a, /** @type {Vec} */ b) => Math.hypot(a.X - b.X, a.Y - b.Y);

export class Scene {
  #light = new Light();
  #client;
  #pen;
  #terrain;
  #effects;

  /**
   * @param {import("./terrain.js").Client} client @param {HTMLCanvasElement} canvas
   * @param {import("./terrain.js").Terrain} terrain @param {import("./effects.js").Effects} effects
   */
  constructor(client, canvas, terrain, effects) {
    this.#client = client;
    this.#pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.#terrain = terrain;
    this.#effects = effects;
  }

  /** @param {number} now @param {Miner} self @param {Cave} cave */
  draw(now, self, cave) {
    const [pen, { seen }, light] = [this.#pen, this.#client, this.#light];
    const { width, height } = pen.canvas;
    const scale = width / VIEW;
    pen.resetTransform();
    box(pen, ITEMS[BEDROCK].color, 0, 0, width, height);
    pen.setTransform(scale, 0, 0, scale, width / 2 - scale * self.Pos.X, height / 2 - scale * self.Pos.Y);
    pen.imageSmoothingEnabled = false;
    this.#terrain.draw(pen);
    this.#drawBodies(now, cave);
    this.#effects.draw(pen, now);

    light.begin(this.#terrain, self.Pos, now);
    light.add(cave.Stairs, 1.1);
    for (const miner of seen.Miner) light.add(miner.Pos, 1.05);
    light.draw(pen);

    for (const torch of light.torches) this.#at(torch, () => paintTorch(pen, now / 80 + torch.X + torch.Y));
    for (const monster of seen.Monster) this.#at(monster.Pos, () => paintEyes(pen));
    this.#drawMarks(self, cave);
  }

  /** Paints a sprite at a place. @param {Vec} place @param {() => void} paint */
  #at({ X, Y }, paint) {
    this.#pen.save();
    this.#pen.transform(1 / ART, 0, 0, 1 / ART, X, Y);
    paint();
    this.#pen.restore();
  }

  /** @param {number} now @param {Cave} cave */
  #drawBodies(now, cave) {
    const [pen, { seen }] = [this.#pen, this.#client];
    const wall = (/** @type {number} */ x, /** @type {number} */ y) => Number(isSolid(this.#terrain.itemAt(Math.floor(x), Math.floor(y))));
    this.#at(cave.Stairs, () => paintStairs(pen));
    for (const { Pos, Count } of seen.Chest) this.#at(Pos, () => paintChest(pen, Count > 0));
    for (const { Pos, Open } of seen.Door) {
      const upright = wall(Pos.X, Pos.Y - 1) + wall(Pos.X, Pos.Y + 1) > wall(Pos.X - 1, Pos.Y) + wall(Pos.X + 1, Pos.Y);
      this.#at(Pos, () => paintDoor(pen, Open, upright));
    }
    for (const { id, Pos } of seen.Monster) this.#at(Pos, () => paintMonster(pen, now / 90 + id, this.#effects.isStruck(id)));
    for (const miner of seen.Miner) {
      this.#at(miner.Pos, () => paintMiner(pen, miner, miner.own ? colors.green : colors.blue));
      if (!miner.own) this.#at(miner.Pos, () => box(pen, colors.red, -6, -13, (12 * miner.Health) / 100, 1.5));
    }
  }

  /** Marks the cell that is aimed at, the way to the stairs, and what can be used. @param {Miner} self @param {Cave} cave */
  #drawMarks(self, cave) {
    const [pen, { seen, extras }] = [this.#pen, this.#client];
    const [x, y] = extras.target();
    Object.assign(pen, { strokeStyle: "#fff6", lineWidth: 1 / ART });
    pen.strokeRect(x, y, 1, 1);
    if (cave.Depth > 0 && distance(self.Pos, cave.Stairs) > 5) {
      this.#at(self.Pos, () => {
        pen.rotate(Math.atan2(cave.Stairs.Y - self.Pos.Y, cave.Stairs.X - self.Pos.X));
        pen.fillStyle = colors.green;
        pen.fill(new Path2D("M52 0 44 -4 46 0 44 4z"));
      });
    }
    for (const { Pos } of [...seen.Door, ...seen.Chest.filter(({ Count }) => Count > 0)]) {
      if (distance(Pos, self.Pos) > REACH) continue;
      this.#at(Pos, () => {
        box(pen, "#fff", -4, -18, 8, 8);
        Object.assign(pen, { fillStyle: "#000", font: "700 7px system-ui, sans-serif", textAlign: "center" });
        pen.fillText("E", 0, -11.5);
      });
    }
  }
}
