// The ground, the ferry, the players and the ball.

import { colors } from "foretick/demo";
import { box, circle, line } from "./pen.js";

/** @import { Pen } from "./pen.js" */
/** @import { Ball, Ferry, Player } from "./game.js" */
/** @typedef {Record<"halfLength" | "halfWidth" | "halfGoal" | "corner" | "player" | "ball" | "ferry" | "kickOff", number>} Sizes */

export const TEAM_COLORS = [colors.blue, colors.red];
const [GRASS, MOWN, CHALK, SHADOW, DECK] = ["#134432", "#174e3a", "#d8ffe955", "#00000055", "#3a3423"];
const CENTRE = { X: 0, Y: 0 };

/** @param {Pen} pen @param {Sizes} size */
export function drawGround(pen, size) {
  const { halfLength: x, halfWidth: y, corner } = size;
  const edge = line([corner - x, -y], [x - corner, -y], [x, corner - y], [x, y - corner], [x - corner, y], [corner - x, y], [-x, y - corner], [-x, corner - y]);
  edge.closePath();
  pen.fill(edge, GRASS);
  pen.apart((context) => {
    context.clip(edge);
    for (let X = -x + 2; X < x; X += 4) pen.fill(box({ X, Y: 0 }, 1, y), MOWN);
    for (const X of [-x, x]) pen.stroke(circle({ X, Y: 0 }, 4.2), CHALK);
  });
  pen.stroke(line([0, -y], [0, y]), CHALK);
  pen.stroke(circle(CENTRE, 2.6), CHALK);
  pen.fill(circle(CENTRE, 0.14), CHALK);
  pen.stroke(edge, "#a9d8c1", 0.14);
  for (const [team, side] of [-1, 1].entries()) drawGoal(pen, size, side, TEAM_COLORS[team]);
}

/** @param {Pen} pen @param {Sizes} size @param {number} side @param {string} color */
function drawGoal(pen, { halfLength, halfGoal }, side, color) {
  const [mouth, back] = [side * halfLength, side * (halfLength + 1.2)];
  const frame = line([mouth, -halfGoal], [back, -halfGoal], [back, halfGoal], [mouth, halfGoal]);
  pen.fill(frame, `${color}26`);
  for (let y = -halfGoal; y < halfGoal; y += 0.4) pen.stroke(line([mouth, y], [back, y]), `${color}55`, 0.03);
  for (const x of [mouth + side * 0.4, mouth + side * 0.8]) pen.stroke(line([x, -halfGoal], [x, halfGoal]), `${color}55`, 0.03);
  pen.stroke(line([mouth, -halfGoal], [mouth, halfGoal]), GRASS, 0.16);
  pen.stroke(frame, color, 0.16);
}

/** @param {Pen} pen @param {Sizes} size @param {Ferry} ferry */
export function drawFerry(pen, size, { Pos, Phase }) {
  const deck = box(Pos, size.ferry, size.ferry, 0.3);
  pen.fill(box({ X: Pos.X + 0.1, Y: Pos.Y + 0.16 }, size.ferry, size.ferry, 0.3), SHADOW);
  pen.fill(deck, DECK);
  pen.stroke(deck, colors.amber, 0.1);
  const heading = -0.45 * Math.sin(Phase);
  for (const y of [Pos.Y - 0.8, Pos.Y, Pos.Y + 0.8]) {
    pen.stroke(line([-0.9, y - heading / 2], [0, y + heading / 2], [0.9, y - heading / 2]), `${colors.amber}66`, 0.16);
  }
}

/** @param {Pen} pen @param {Sizes} size @param {Player & { own: boolean }} player */
export function drawPlayer(pen, size, { Disc: { Pos, Vel }, Team, own }) {
  pen.fill(circle({ X: Pos.X + 0.08, Y: Pos.Y + 0.14 }, size.player), SHADOW);
  pen.fill(circle(Pos, size.player), TEAM_COLORS[Team]);
  pen.fill(circle({ X: Pos.X + Vel.X * 0.04, Y: Pos.Y + Vel.Y * 0.04 }, size.player * 0.42), own ? colors.ink : "#00000044");
  if (own) pen.stroke(circle(Pos, size.player + 0.14), colors.ink, 0.09);
}

/** @param {Pen} pen @param {Sizes} size @param {Ball} ball */
export function drawBall(pen, size, { Disc: { Pos }, Wait }) {
  const [ball, patch, gap] = [circle(Pos, size.ball), 0.11, 0.42];
  pen.fill(circle({ X: Pos.X + 0.06, Y: Pos.Y + 0.1 }, size.ball), SHADOW);
  pen.fill(ball, Wait ? "#ffffff88" : "#ffffff");
  // Patches that slide over it as it moves make it seem to roll.
  pen.apart((context) => {
    context.clip(ball);
    for (let i = -2; i <= 2; i++) {
      for (let j = -2; j <= 2; j++) {
        pen.fill(circle({ X: Pos.X + (Pos.X % gap) + (i + j / 2) * gap, Y: Pos.Y + (Pos.Y % (2 * gap)) + j * gap }, patch), "#1c2333");
      }
    }
  });
  if (Wait) pen.stroke(circle(Pos, size.ball + 0.35, Wait / size.kickOff), colors.ink, 0.1);
}
