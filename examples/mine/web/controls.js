// Turns keys, the mouse and touches into the game's input.

import { BRICK, TORCH } from "./tiles.js";

export class Controls {
  bagOpen = false;

  #aim = { X: 1, Y: 0 };
  /** Whether the mouse aims. Otherwise the miner faces the way that it last walked. */
  #mouseAims = false;
  #buttons = 0;
  #touching = false;
  /** What was pressed since the last frame, so that the shortest tap counts. @type {Set<string>} */
  #tapped = new Set();
  #stick;

  /** @param {import("foretick/demo").Shell<import("./game.js").default>} shell */
  constructor(shell) {
    const { canvas } = shell;
    this.#stick = shell.stick;
    addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.code === "Space" && event.target === document.body) event.preventDefault();
      if (event.repeat) return;
      if (event.code === "KeyB") this.bagOpen = !this.bagOpen;
      if (event.code === "Space") this.#mouseAims = false;
      if (!shell.autopilot) this.#tapped.add(event.code);
    });
    canvas.addEventListener("pointerdown", (event) => {
      shell.takeOver();
      this.#tapped.add(event.pointerType === "mouse" ? `Button${event.button}` : "KeyE");
      this.#point(event, canvas);
    });
    canvas.addEventListener("pointermove", (event) => this.#point(event, canvas));
    addEventListener("pointerup", () => {
      this.#buttons = 0;
      this.#touching = false;
    });
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.style.cursor = "crosshair";
  }

  /** A finger digs wherever it drags the miner. @param {PointerEvent} event @param {HTMLCanvasElement} canvas */
  #point(event, canvas) {
    this.#mouseAims = event.pointerType === "mouse";
    this.#touching = !this.#mouseAims && event.buttons > 0;
    if (!this.#mouseAims) return;
    this.#buttons = event.buttons;
    this.#face(event.offsetX - canvas.clientWidth / 2, event.offsetY - canvas.clientHeight / 2);
  }

  /** @param {number} x @param {number} y */
  #face(x, y) {
    const length = Math.hypot(x, y);
    if (length > 0) this.#aim = { X: x / length, Y: y / length };
  }

  input() {
    const { x, y, held } = this.#stick;
    const down = (/** @type {string} */ code) => held.has(code) || this.#tapped.has(code);
    if (!this.#mouseAims) this.#face(x, y);
    const wall = down("KeyQ") || down("Button2") || (this.#buttons & 2) > 0;
    const input = {
      Move: { X: x, Y: y },
      Aim: this.#aim,
      Swing: down("Space") || down("Button0") || (this.#buttons & 1) > 0 || this.#touching,
      Build: down("KeyF") ? TORCH : wall ? BRICK : 0,
      Use: this.#tapped.has("KeyE"),
    };
    this.#tapped.clear();
    return input;
  }
}
