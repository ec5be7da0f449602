// The page of the tests of grids. Type-checking it also checks the generated declarations.

import { connect } from "foretick";

/** @import { Client, Some } from "foretick" */
/** @import Game from "./game.js" */

async function join() {
  /** @type {Client<Game>} */
  const client = await connect("/play", { link: { rtt: 200 } });
  const player = {
    client,
    /** @type {Some<Game["input"]>} */
    input: {},
    /** The tiles as `changes` has told them, by "x,y". @type {Map<string, number>} */
    drawn: new Map(),
    /** Runs a frame, and returns the tiles that have changed. @param {Some<Game["input"]>} input @param {number} now */
    frame(input, now) {
      client.frame(input, now);
      const changes = [...client.grids.Tile.changes()];
      for (const { x, y, value } of changes) {
        if (value === undefined) player.drawn.delete(`${x},${y}`);
        else player.drawn.set(`${x},${y}`, value);
      }
      return changes;
    },
    paused: false,
  };
  requestAnimationFrame(function frame(now) {
    if (!player.paused) player.frame(player.input, now);
    requestAnimationFrame(frame);
  });
  return player;
}

/** Never called: the checker must refuse each of these. @param {Client<Game>} client */
export function misuse(client) {
  // @ts-expect-error a grid is not in the picture
  client.seen.Tile.at(0);
  // @ts-expect-error a door is not a grid
  client.grids.Door.get(0, 0);
  // @ts-expect-error the client may not have the cell
  client.grids.Tile.get(0, 0).toFixed();
  const voxel = client.grids.Voxel.get(0, 0, 0);
  // @ts-expect-error only a step changes a cell
  if (voxel?.Ore === 1n) voxel.Shade[0] = 1;
}

Object.assign(globalThis, { join });
