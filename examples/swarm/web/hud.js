// Draws the standings and the map, in the dark beside the circle of interest.

import { colors } from "foretick/demo";
import { circle, paint } from "./shapes.js";

/** The size that the screen is laid out for. */
const [WIDTH, HEIGHT] = [960, 540];
const [MARGIN, PANEL, LINE] = [18, 150, 20];
/** How long a notice stays, in ms. */
const NOTICE_TIME = 2500;

export class Hud {
  /** @type {import("./game.js").Standings | undefined} */
  #standings;
  #notice = { text: "", color: "", until: 0 };
  #best = 0;
  #client;
  #pen;

  /** @param {import("./sea.js").Client} client @param {HTMLCanvasElement} canvas */
  constructor(client, canvas) {
    this.#client = client;
    this.#pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    client.onMessage("Standings", (standings) => {
      if (standings.Rank === 1 && this.#standings && this.#standings.Rank > 1) this.#say("You are the heaviest in the sea", colors.amber);
      this.#standings = standings;
    });
    client.onEvent("Gulp", ({ Eater, Eaten }) => {
      if (Eaten === client.id) this.#say(`Hunter ${Eater} ate you`, colors.red);
      if (Eater === client.id) this.#say(`You ate hunter ${Eaten}`, colors.green);
    });
  }

  /** @param {string} text @param {string} color */
  #say(text, color) {
    this.#notice = { text, color, until: performance.now() + NOTICE_TIME };
  }

  /** @param {number} now @param {{ X: number, Y: number }} centre @param {number} radius */
  draw(now, centre, radius) {
    const scale = this.#pen.canvas.width / WIDTH;
    this.#pen.setTransform(scale, 0, 0, scale, 0, 0);
    this.#drawScore();
    this.#drawStandings();
    if (now < this.#notice.until) this.#write(this.#notice.text, WIDTH / 2, 110, { color: this.#notice.color, size: 22, align: "center" });
    this.#drawMap(centre, radius);
  }

  /** @param {string} text @param {number} x @param {number} y */
  #write(text, x, y, { color = colors.grey, size = 13, align = "left" } = {}) {
    Object.assign(this.#pen, { fillStyle: color, font: `600 ${size}px system-ui, sans-serif`, textAlign: align });
    this.#pen.fillText(text, x, y);
  }

  #drawScore() {
    const mass = Math.floor(this.#client.seen.Hunter.find((hunter) => hunter.own)?.Mass ?? 0);
    this.#best = Math.max(this.#best, mass);
    this.#write(`Mass ${mass}`, MARGIN, MARGIN + LINE, { color: colors.green, size: 26 });
    if (this.#standings) this.#write(`Rank ${this.#standings.Rank} of ${this.#standings.Of}`, MARGIN, MARGIN + 2.2 * LINE, { color: colors.ink });
    this.#write(`Best mass ${this.#best}`, MARGIN, MARGIN + 3.2 * LINE);
    this.#write("Eat motes, pearls and smaller", MARGIN, HEIGHT - MARGIN - LINE);
    this.#write("hunters. Become the heaviest.", MARGIN, HEIGHT - MARGIN);
  }

  #drawStandings() {
    this.#standings?.Top.forEach(({ Player, Mass }, i) => {
      if (!Player) return;
      const [own, y] = [Player === this.#client.id, MARGIN + (i + 0.6) * LINE];
      const color = own ? colors.green : colors.grey;
      this.#write(`${i + 1}.  ${own ? "You" : `Hunter ${Player}`}`, WIDTH - MARGIN - PANEL, y, { color });
      this.#write(String(Mass), WIDTH - MARGIN, y, { color, align: "right" });
    });
  }

  /** @param {{ X: number, Y: number }} centre @param {number} radius */
  #drawMap({ X, Y }, radius) {
    const [pen, { side }] = [this.#pen, this.#client.extras];
    const [left, top, dot] = [WIDTH - MARGIN - PANEL, HEIGHT - MARGIN - PANEL, side / PANEL];
    this.#write("The whole sea", left + PANEL / 2, top - 8, { size: 11, align: "center" });
    pen.save();
    pen.transform(1 / dot, 0, 0, 1 / dot, left, top);
    const frame = new Path2D();
    frame.rect(0, 0, side, side);
    paint(pen, frame, { fill: "#0b0e14", line: colors.line, width: 2 * dot });
    pen.clip(frame);
    paint(pen, circle(X, Y, radius), { fill: `${colors.blue}33`, line: colors.blue, width: dot });
    for (const pearl of this.#client.seen.Pearl) paint(pen, circle(pearl.X, pearl.Y, 2.5 * dot), { fill: colors.amber });
    paint(pen, circle(X, Y, 2.5 * dot), { fill: colors.green });
    pen.restore();
  }
}
