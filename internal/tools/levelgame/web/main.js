// The page of the bridge's tests of levels. Type-checking it also checks the generated declarations.

import { connect } from "foretick";

/** @import { Client } from "foretick" */
/** @import Game from "./game.js" */

/** @param {Parameters<typeof connect<Game>>[1]} settings */
async function join(settings) {
  /** @type {Client<Game>} */
  const client = await connect("/play", settings);
  const player = {
    client,
    /** The names of the levels that have loaded. @type {string[]} */
    levels: [],
    /** Frames in which part of a level had arrived. */
    partial: 0,
    /** Frames that drew a walker on another level. */
    mixed: 0,
  };
  client.onLevel((level) => player.levels.push(level.Name));
  requestAnimationFrame(function frame(now) {
    client.frame({ Move: 1 }, now);
    if (client.loading && client.progress > 0 && client.progress < 1) player.partial++;
    if (client.seen.Walker.some((walker) => walker.Level !== client.level?.Number)) player.mixed++;
    if (!client.ending) requestAnimationFrame(frame);
  });
  return player;
}

/** Never called: the checker must refuse each of these. @param {Client<Game>} client */
export function misuse(client) {
  // @ts-expect-error the level may not have loaded
  client.level.Name.toString();
  // @ts-expect-error a slice of numbers is a typed array
  client.level?.Noise.push(1);
}

Object.assign(globalThis, { join });
