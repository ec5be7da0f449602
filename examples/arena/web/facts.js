// What every part of the page knows of the game. As in Go, z is up and distances are in metres.

import { Vector3 } from "three";

/** @typedef {readonly number[]} Point */
/** @typedef {{ min: Point, max: Point, rise: Point }} Block */
/**
 * @typedef {{ blocks: Block[], pads: Point[] } &
 *   Record<"halfSide" | "killsToWin" | "maxHealth" | "head" | "depth" | "width" | "standingEye" | "crouchingEye", number>} Facts
 *   From main.go.
 */

const SEAT_COLORS = ["#ff5d5d", "#ffb020", "#c77dff", "#2fd6ff", "#58f08c", "#ff7ac6", "#f2f25a", "#7d93ff"];

/** @param {number} seat */
export const seatColor = (seat) => SEAT_COLORS[seat % SEAT_COLORS.length];

/** @param {Point} point */
export const vector = (point) => new Vector3().fromArray(point);

/** @param {Facts} facts @param {{ Duck: number }} stance */
export const eyeHeight = (facts, { Duck }) => facts.standingEye + Duck * (facts.crouchingEye - facts.standingEye);
