// What stands on the map. Each is painted around the origin, in pixels of art.

import { box } from "./tiles.js";

/** @import { Pen } from "./tiles.js" */

/** @param {Pen} pen @param {string} color @param {number} x @param {number} y @param {number} width @param {number} height */
function oval(pen, color, x, y, width, height) {
  pen.fillStyle = color;
  pen.beginPath();
  pen.ellipse(x, y, width / 2, height / 2, 0, 0, 2 * Math.PI);
  pen.fill();
}

/** @param {Pen} pen @param {import("./game.js").Miner} miner @param {string} color */
export function paintMiner(pen, { Pos, Aim, Cooldown, Health }, color) {
  const stride = Math.sin(4 * (Pos.X + 0.7 * Pos.Y));
  oval(pen, "#0006", 0, 6, 11, 4);
  if (Health === 0) pen.rotate(1.2);
  box(pen, "#2b2233", -3, 3, 2.5, 3 + stride);
  box(pen, "#2b2233", 0.5, 3, 2.5, 3 - stride);
  box(pen, "#1a1420", -5, -3, 10, 7.5);
  box(pen, color, -4, -2, 8, 6);
  box(pen, "#ffd2a6", -3.5, -6, 7, 5);
  for (const eye of [-2, 1]) box(pen, "#1a1420", eye + Aim.X, -4.5 + Aim.Y / 2, 1, 1.5);
  box(pen, "#ffc21f", -3.5, -10, 7, 4);
  box(pen, "#e09a00", -5, -7, 10, 1.5);
  box(pen, "#fff", -1 + 2 * Aim.X, -9.5, 2, 2);
  pen.rotate(Math.atan2(Aim.Y, Aim.X));
  if (Aim.X < 0) pen.scale(1, -1);
  pen.rotate(Cooldown / 7 - 0.9);
  box(pen, "#8a5a2b", 3, -0.75, 10, 1.5);
  box(pen, "#dfe6f2", 11, -3, 2, 6);
  for (const tip of [-5, 3]) box(pen, "#aab4c8", 10, tip, 1.5, 2);
}

/** @param {Pen} pen @param {number} phase @param {boolean} struck */
export function paintMonster(pen, phase, struck) {
  oval(pen, "#0006", 0, 5, 13, 4);
  for (let leg = 0; leg < 6; leg++) box(pen, "#35163f", leg % 2 ? 3 : -8, (leg >> 1) * 3 - 3 + Math.sin(2 * phase + 2 * leg), 5, 1.3);
  oval(pen, "#35163f", 0, 0, 12, 12);
  oval(pen, struck ? "#fff" : "#b45cd6", 0, -0.5, 10 + Math.sin(phase), 10 - Math.sin(phase));
  for (const fang of [-2, 1]) box(pen, "#fff", fang, 2, 1, 2.5);
}

/** These glow, so they are painted after the light. @param {Pen} pen */
export function paintEyes(pen) {
  for (const eye of [-3, 1]) box(pen, "#ff3b30", eye, -2, 2, 2);
}

/** @param {Pen} pen @param {boolean} open @param {boolean} upright Whether its wall runs up the screen. */
export function paintDoor(pen, open, upright) {
  if (upright) pen.rotate(Math.PI / 2);
  for (const post of [-8, 6]) box(pen, "#3a2413", post, -4, 2, 8);
  if (open) pen.transform(0, 1, -0.5, 0, -6, 6);
  box(pen, "#3a2413", -6, -3.5, 12, 7);
  for (const plank of [-5.5, -1.7, 2.1]) box(pen, "#c08a45", plank, -3, 3.4, 6);
  box(pen, "#ffe28a", 3, -1, 2, 2);
}

/** @param {Pen} pen @param {boolean} full */
export function paintChest(pen, full) {
  box(pen, "#2e1b0c", -7, -5, 14, 12);
  box(pen, "#a8692c", -6, 1, 12, 5);
  box(pen, full ? "#cf8b3e" : "#150c05", -6, -4, 12, 4);
  if (!full) return box(pen, "#7a4a1e", -6, -8, 12, 3);
  for (const band of [-5, 3.5]) box(pen, "#ffd34d", band, -4, 1.5, 10);
  box(pen, "#fff2b8", -1, -1, 2, 3);
}

/** @param {Pen} pen @param {number} phase */
export function paintTorch(pen, phase) {
  oval(pen, "#ff9d3c22", 0, -3, 17 + 2 * Math.sin(phase), 17 + 2 * Math.sin(phase));
  box(pen, "#6b421c", -1, -1, 2, 7);
  oval(pen, "#ff7a1f", Math.sin(phase) / 2, -4, 5, 8 + Math.sin(1.7 * phase));
  oval(pen, "#fff0b0", 0, -3, 2.5, 4);
}

/** @param {Pen} pen */
export function paintStairs(pen) {
  box(pen, "#3ddc97", -12, -12, 24, 24);
  for (let step = 0; step < 5; step++) box(pen, `hsl(160 12% ${62 - 14 * step}%)`, -11 + step, -11 + 4.4 * step, 22 - 2 * step, 4.4);
}
