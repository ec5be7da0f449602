// All that stands still: the level, the sky and the light.

import * as THREE from "three";
import { vector } from "./facts.js";

/** @import { Block, Facts, Point } from "./facts.js" */

const [HORIZON, ZENITH] = [new THREE.Color("#f0a27c"), new THREE.Color("#17265c")];
/** Each quarter of the level has its own trim, to find one's way by. */
const TRIMS = ["#35e0ff", "#ff9d3c", "#ff5fb0", "#8dff6a"];
/** The side of a panel, in metres. */
const PANEL = 2;

/** @param {Facts} facts */
export function buildScenery({ blocks, pads, halfSide }) {
  const scene = new THREE.Scene();
  const map = panelTexture();
  const [floor, wall] = ["#66718c", "#aab1c4"].map((color) => new THREE.MeshLambertMaterial({ color, map }));
  scene.fog = new THREE.Fog("#8f7a96", 25, 190);
  scene.add(sky(), ...skyline(), skylight(), sun(halfSide));
  scene.add(solid({ min: [-halfSide, -halfSide, -1], max: [halfSide, halfSide, 0], rise: [0, 0] }, floor));
  for (const block of blocks) scene.add(solid(block, wall), ...trim(block));
  scene.add(...pads.flatMap(pad));
  return scene;
}

function panelTexture() {
  const canvas = new OffscreenCanvas(128, 128);
  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const fill = (/** @type {string} */ color, /** @type {number} */ x, y = x, size = 128 - 2 * x) => {
    pen.fillStyle = color;
    pen.fillRect(x, y, size, size);
  };
  fill("#9296a3", 0);
  fill("#ffffff", 1);
  fill("#ececf0", 3);
  for (const x of [9, 116]) for (const y of [9, 116]) fill("#b0b3bd", x, y, 3);
  const { RepeatWrapping, SRGBColorSpace } = THREE;
  return Object.assign(new THREE.CanvasTexture(canvas), { wrapS: RepeatWrapping, wrapT: RepeatWrapping, colorSpace: SRGBColorSpace });
}

/** Returns a box, or a ramp's wedge, in the level's own coordinates. @param {Block} block */
function shape({ min, max, rise }) {
  const [size, center] = [vector(max).sub(vector(min)), vector(max).lerp(vector(min), 0.5)];
  const geometry = new THREE.BoxGeometry(size.x, size.y, size.z);
  const { position } = geometry.attributes;
  for (let i = 0; i < position.count; i++) {
    if (position.getX(i) * rise[0] + position.getY(i) * rise[1] < 0) position.setZ(i, -size.z / 2);
  }
  geometry.translate(center.x, center.y, center.z).computeVertexNormals();
  return geometry;
}

/** @param {Block} block @param {THREE.Material} material */
function solid(block, material) {
  const geometry = shape(block);
  const { position, uv } = geometry.attributes;
  // A box has four corners for each face, in the order x, y, z. Panels line up from block to block.
  for (let i = 0; i < position.count; i++) {
    const [u, v] = [[1, 2], [0, 2], [0, 1]][Math.floor(i / 8)];
    uv.setXY(i, position.getComponent(i, u) / PANEL, position.getComponent(i, v) / PANEL);
  }
  return Object.assign(new THREE.Mesh(geometry, material), { castShadow: true, receiveShadow: true });
}

/** @param {number} x @param {number} y */
function glowOf(x, y) {
  return new THREE.MeshBasicMaterial({ color: x || y ? TRIMS[2 * Number(x < 0) + Number(y < 0)] : "#ffe9a8" });
}

/** Returns a band of light around a block, unless it is a ramp. @param {Block} block */
function trim({ min, max, rise }) {
  if (rise[0] || rise[1]) return [];
  const [out, z] = [0.02, Math.min(max[2] - 0.3, 4.2)];
  const band = shape({ min: [min[0] - out, min[1] - out, z], max: [max[0] + out, max[1] + out, z + 0.1], rise });
  return [new THREE.Mesh(band, glowOf(min[0] + max[0], min[1] + max[1]))];
}

/** @param {Point} at */
function pad([x, y, z]) {
  return [1, 0.7, 0.4].map((radius, i) => {
    return new THREE.Mesh(new THREE.RingGeometry(radius - 0.12, radius, 24).translate(x, y, z + 0.02 + 0.14 * i), glowOf(x, y));
  });
}

function sky() {
  const geometry = new THREE.SphereGeometry(220, 16, 24).rotateX(Math.PI / 2);
  const { normal } = geometry.attributes;
  const shade = (/** @type {number} */ i) => HORIZON.clone().lerp(ZENITH, Math.min(1, 1.7 * Math.max(0, normal.getZ(i))) ** 0.6).toArray();
  geometry.setAttribute("color", new THREE.Float32BufferAttribute(Array.from({ length: normal.count }, (_, i) => shade(i)).flat(), 3));
  return new THREE.Mesh(geometry, new THREE.MeshBasicMaterial({ vertexColors: true, side: THREE.BackSide, fog: false }));
}

function skyline() {
  const material = new THREE.MeshLambertMaterial({ color: "#2c3158" });
  return Array.from({ length: 30 }, (_, i) => {
    const [angle, away, height] = [i * 2.4, 80 + ((i * 37) % 50), 24 + ((i * 53) % 34)];
    return new THREE.Mesh(new THREE.BoxGeometry(11, 11, height).translate(away * Math.cos(angle), away * Math.sin(angle), height / 2), material);
  });
}

/** It leans away from the sun, so that walls in the shade still differ. */
function skylight() {
  const light = new THREE.HemisphereLight("#c3d0ff", "#3c3350", 2);
  light.position.set(-0.55, 0.15, 0.8);
  return light;
}

/** @param {number} halfSide */
function sun(halfSide) {
  const light = Object.assign(new THREE.DirectionalLight("#ffd6ad", 2.6), { castShadow: true });
  const reach = 1.55 * halfSide;
  light.position.set(30, -19, 32);
  light.shadow.mapSize.setScalar(2048);
  Object.assign(light.shadow.camera, { left: -reach, right: reach, top: reach, bottom: -reach, far: 100 });
  // Only the level casts shadows, so they are drawn once.
  Object.assign(light.shadow, { autoUpdate: false, needsUpdate: true, normalBias: 0.06 });
  return light;
}
