import { colors, open } from "foretick/demo";
import { Controls } from "./controls.js";
import { Effects } from "./effects.js";
import { Hud } from "./hud.js";
import { showLoading } from "./loading.js";
import { Scene } from "./scene.js";
import { Terrain } from "./terrain.js";
import { GEM, GOLD, ITEMS } from "./tiles.js";

/** @type {import("foretick/demo").Shell<import("./game.js").default>} */
const shell = await open({
  ownMouse: true,
  cap: true,
  unit: "cells",
  prompt: "Take over with WASD, the arrows or a click",
  legend: [
    ["outline", colors.grey, "Coal makes torches"],
    ["square", ITEMS[GOLD].color, "Gold and"],
    ["square", ITEMS[GEM].color, "gems score at the stairs"],
    ["disc", "#b45cd6", "Monster: hit it, or shut it out. If you faint, you lose half of your bag."],
  ],
});
const { client, canvas, figures } = shell;
const effects = new Effects(client);
const terrain = new Terrain(client, (x, y, was, is) => effects.cellChanged(x, y, was, is));
const scene = new Scene(client, canvas, terrain, effects);
const hud = new Hud(client, canvas, terrain);
const controls = new Controls(shell);
Object.assign(globalThis, { terrain, hud }); // for the console, and for tests

showLoading(client, shell.stage);
figures.add("Regions known", () => String(terrain.regions));
figures.add("Cells changed", () => String(terrain.changed));
figures.add("Monsters known", () => String(client.seen.Monster.length));
figures.add("Doors known", () => String(client.seen.Door.length));
figures.add("Corrections", () => String(client.stats.corrections));

shell.run(
  () => controls.input(),
  (now) => {
    terrain.update();
    const self = client.seen.Miner.find((miner) => miner.own);
    if (!self || !client.level) return;
    scene.draw(now, self, client.level);
    hud.draw(now, self, client.level, { bagOpen: controls.bagOpen, keys: !shell.autopilot });
  },
);
