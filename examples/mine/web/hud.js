// Draws the score, the health, the bag, the map and the hints over the scene.

import { colors } from "foretick/demo";
import { distance } from "./scene.js";
import { BRICK, GEM, GOLD, ITEMS, TORCH, box, paintIcon } from "./tiles.js";

/** @import { Cave, Miner } from "./game.js" */

/** The size that the screen is laid out for. */
const [WIDTH, HEIGHT] = [960, 540];
const [MARGIN, MAP] = [16, 136];
/** The bag's slots in a row, and the side of one. */
const [ROW, SLOT] = [50, 13];
const TICK_RATE = 30;
const KEYS = [["WASD", "walk"], ["Click or Space", "dig, fight"], ["Right click or Q", "wall"], ["F", "torch"], ["E", "door, chest"], ["B", "bag"]];

export class Hud {
  /** The large text that was last drawn. */
  banner = "";

  #health = 0;
  #hurtAt = -Infinity;
  /** Whether the player has fainted, and not yet got up. */
  #fainted = false;
  #client;
  #pen;
  #terrain;

  /** @param {import("./terrain.js").Client} client @param {HTMLCanvasElement} canvas @param {import("./terrain.js").Terrain} terrain */
  constructor(client, canvas, terrain) {
    this.#client = client;
    this.#pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.#terrain = terrain;
  }

  /** @param {number} now @param {Miner} self @param {Cave} cave @param {{ bagOpen: boolean, keys: boolean }} shown */
  draw(now, self, cave, { bagOpen, keys }) {
    const scale = this.#pen.canvas.width / WIDTH;
    this.#pen.setTransform(scale, 0, 0, scale, 0, 0);
    this.#drawVeil(now, self);
    this.#drawStatus(self, cave);
    this.#drawMap(self, cave);
    this.#drawBanner(self, cave);
    this.#drawKeys(keys ? HEIGHT - 14 : HEIGHT - 56);
    if (bagOpen) this.#drawBag(self);
  }

  /** Returns the text's width. @param {string} text @param {number} x @param {number} y */
  #write(text, x, y, { color = colors.ink, size = 13, align = "left" } = {}) {
    const pen = this.#pen;
    Object.assign(pen, { fillStyle: color, font: `700 ${size}px system-ui, sans-serif`, textAlign: align });
    Object.assign(pen, { strokeStyle: "#000c", lineWidth: 3, lineJoin: "round" });
    pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
    return pen.measureText(text).width;
  }

  /** @param {number} x @param {number} y @param {number} width @param {number} height */
  #drawPanel(x, y, width, height) {
    box(this.#pen, "#0b0910e6", x, y, width, height);
    Object.assign(this.#pen, { strokeStyle: "#fff2", lineWidth: 1 });
    this.#pen.strokeRect(x, y, width, height);
  }

  /** Flashes after a bite, and fades in while the miner rests. @param {number} now @param {Miner} self */
  #drawVeil(now, { Health, Rest }) {
    if (Health < this.#health) this.#hurtAt = now;
    this.#health = Health;
    this.#fainted = Health === 0 || (this.#fainted && Rest > 0);
    const red = Health === 0 ? 0.45 : 0.3 - (now - this.#hurtAt) / 900;
    if (red > 0) box(this.#pen, `rgb(190 10 20 / ${red})`, 0, 0, WIDTH, HEIGHT);
    if (Rest > 0) box(this.#pen, `rgb(7 6 10 / ${Rest / 100})`, 0, 0, WIDTH, HEIGHT);
  }

  /** @param {Miner} self @param {Cave} cave */
  #drawStatus({ Health, Bag, Count }, { Depth }) {
    const [pen, { seen, extras }] = [this.#pen, this.#client];
    const counts = ITEMS.map(() => 0);
    for (let slot = 0; slot < Count; slot++) counts[Bag[slot]]++;
    const carried = counts.reduce((sum, count, item) => sum + count * extras.worth[item], 0);
    this.#drawPanel(8, 8, 224, 106);
    this.#write(Depth > 0 ? `Depth ${Depth}` : "Lobby", MARGIN, 33, { size: 20 });
    this.#write(String(seen.Match?.Score ?? 0), 224, 33, { size: 20, color: ITEMS[GOLD].color, align: "right" });
    box(pen, "#3a1519", MARGIN, 43, 208, 10);
    box(pen, colors.red, MARGIN, 43, (208 * Health) / 100, 10);
    [BRICK, TORCH, GOLD, GEM].forEach((item, i) => {
      paintIcon(pen, item, MARGIN + 54 * i, 62, 20);
      this.#write(String(counts[item]), MARGIN + 54 * i + 22, 77);
    });
    this.#write(`Worth ${carried} at the stairs`, MARGIN, 103, { size: 12, color: colors.grey });
  }

  /** @param {Miner} self @param {Cave} cave */
  #drawMap(self, { Stairs }) {
    const [pen, left, scale] = [this.#pen, WIDTH - 8 - MAP, MAP / this.#terrain.side];
    this.#drawPanel(left, 8, MAP, MAP + 20);
    pen.imageSmoothingEnabled = true;
    pen.drawImage(this.#terrain.overview.canvas, left, 8, MAP, MAP);
    const dot = (/** @type {import("./terrain.js").Vec} */ at, /** @type {string} */ color) => box(pen, color, left + scale * at.X - 2, 6 + scale * at.Y, 4, 4);
    dot(Stairs, colors.green);
    for (const miner of this.#client.seen.Miner) dot(miner.Pos, miner.own ? "#fff" : colors.blue);
    this.#write(`Stairs: ${Math.round(distance(self.Pos, Stairs))} cells`, left + MAP / 2, MAP + 22, { size: 12, color: colors.green, align: "center" });
  }

  /** @param {Miner} self @param {Cave} cave @returns {string[]} A title, and a line below it. */
  #news({ Rest, Count, Bag }, { Depth }) {
    const seconds = Math.ceil((this.#client.seen.Match?.Countdown ?? 0) / TICK_RATE);
    if (seconds > 0 && Depth === 0) return [`Starting in ${seconds}`, "Open the chest, and try your pick."];
    if (seconds > 0) return [`Going down in ${seconds}`, "The stairs are found. Everyone's treasure is sold."];
    if (this.#fainted) return ["You fainted", "You wake at the start, with half of your bag."];
    if (Rest > 0 && Depth > 0) return [`Depth ${Depth}`, "Dig for treasure, and follow the green arrow to the stairs."];
    return ["", Count === Bag.length ? "Your bag is full. Build something to make room." : ""];
  }

  /** @param {Miner} self @param {Cave} cave */
  #drawBanner(self, cave) {
    const [title, line] = this.#news(self, cave);
    this.banner = title;
    this.#write(title, WIDTH / 2, 70, { size: 36, color: colors.amber, align: "center" });
    this.#write(line, WIDTH / 2, 96, { size: 14, align: "center" });
  }

  /** @param {number} y */
  #drawKeys(y) {
    let x = 130;
    for (const [key, action] of KEYS) {
      x += this.#write(key, x, y, { size: 12, color: colors.amber }) + 6;
      x += this.#write(action, x, y, { size: 12 }) + 18;
    }
  }

  /** Shows every slot at once. @param {Miner} self */
  #drawBag({ Bag, Count }) {
    const [pen, left, top] = [this.#pen, (WIDTH - ROW * SLOT) / 2, 196];
    this.#drawPanel(left - 12, top - 32, ROW * SLOT + 24, Math.ceil(Bag.length / ROW) * SLOT + 44);
    this.#write(`Bag: ${Count} of ${Bag.length} slots`, left, top - 11, { size: 15 });
    Bag.forEach((item, slot) => {
      const [x, y] = [left + (slot % ROW) * SLOT, top + Math.floor(slot / ROW) * SLOT];
      box(pen, "#ffffff12", x, y, SLOT - 1, SLOT - 1);
      if (slot < Count) paintIcon(pen, item, x, y, SLOT - 1);
    });
  }
}
