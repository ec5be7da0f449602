// The shapes of things that move. Each faces +x. They share their geometries and materials, so none needs disposing of.

import * as THREE from "three";
import { eyeHeight, seatColor } from "./facts.js";

/** @import { Facts, Point } from "./facts.js" */
/** @import { Pickup, Player, Rocket } from "./game.js" */
/** @template T @typedef {{ object: THREE.Object3D, pose: (state: T, dt: number) => void }} Model */

export const CUBE = new THREE.BoxGeometry();
export const BALL = new THREE.IcosahedronGeometry(1, 2);
const DARK = "#262b3a";
export const FIRE = "#ffb347";
const HEALTH = "#4dffa0";

/** @type {Map<string, THREE.Material>} */
const materials = new Map();

/** @param {string} color @param {boolean} glows */
function material(color, glows) {
  const key = color + glows;
  if (!materials.has(key)) {
    // A little light of its own keeps a player easy to see in the shade.
    materials.set(key, glows ? new THREE.MeshBasicMaterial({ color }) : new THREE.MeshLambertMaterial({ color, emissive: color, emissiveIntensity: 0.25 }));
  }
  return materials.get(key);
}

/** @param {string} color @param {Point} size @param {Point} at */
function part(color, size, at, { glows = false, shape = /** @type {THREE.BufferGeometry} */ (CUBE) } = {}) {
  const mesh = new THREE.Mesh(shape, material(color, glows));
  mesh.scale.fromArray(size);
  mesh.position.fromArray(at);
  return mesh;
}

const group = (/** @type {THREE.Object3D[]} */ ...parts) => new THREE.Group().add(...parts);

/** @param {string} color */
export function rifle(color) {
  return group(
    part("#4a5369", [0.42, 0.08, 0.1], [0.1, 0, 0]),
    part(DARK, [0.3, 0.04, 0.04], [0.42, 0, 0.015]),
    part("#6b7590", [0.3, 0.06, 0.055], [0.33, 0, -0.045]),
    part(DARK, [0.07, 0.05, 0.16], [0, 0, -0.11]),
    part(DARK, [0.2, 0.03, 0.02], [0.12, 0, 0.06]),
    part(color, [0.3, 0.084, 0.012], [0.13, 0, 0.02], { glows: true }),
    part(color, [0.015, 0.012, 0.025], [0.54, 0, 0.045], { glows: true }),
  );
}

/** A robot that fills its hitboxes. @param {Facts} facts @param {Player} player @returns {Model<Player>} */
export function robot(facts, { Seat }) {
  const { head: radius, depth, width } = facts;
  const color = seatColor(Seat);
  const legs = [-1, 1].map((side) => group(part(DARK, [0.26, 0.25, 1], [0, side * 0.2, -0.5]), part(color, [0.36, 0.27, 0.25], [0.03, side * 0.2, -0.875])));
  const gun = rifle(color);
  const torso = group(
    part(color, [depth, width - 0.24, 0.62], [0, 0, -0.31]),
    part(DARK, [depth - 0.14, width, 0.42], [0, 0, -0.25]),
    part("#ffffff", [0.02, 0.2, 0.07], [depth / 2, 0, -0.2], { glows: true }),
    gun,
  );
  const head = group(part("#e8ecf5", [radius, radius, radius], [0, 0, 0], { shape: BALL }), part(color, [0.14, 0.3, 0.1], [0.15, 0, 0.02], { glows: true }));
  const object = group(...legs, torso, head);
  gun.position.set(0.25, -0.28, -0.25);
  let stride = 0;
  return {
    object,
    pose(player, dt) {
      const [eye, speed] = [eyeHeight(facts, player), Math.hypot(player.Vel[0], player.Vel[1])];
      stride += 2 * speed * dt;
      object.rotation.z = player.Yaw;
      head.rotation.y = gun.rotation.y = -player.Pitch;
      head.position.z = eye;
      torso.position.z = eye - radius;
      legs.forEach((leg, i) => {
        leg.position.z = leg.scale.z = eye - radius - 0.6;
        leg.rotation.y = Math.sin(stride + i * Math.PI) * Math.min(0.5, speed / 10);
      });
    },
  };
}

/** @returns {Model<Rocket>} */
export function rocket() {
  const object = group(part("#e8ecf5", [0.25, 0.07, 0.07], [0, 0, 0], { shape: BALL }), part(FIRE, [0.35, 0.1, 0.1], [-0.45, 0, 0], { shape: BALL, glows: true }));
  return {
    object,
    pose({ Vel: [x, y, z], Age }) {
      object.rotation.set(0, -Math.atan2(z, Math.hypot(x, y)), Math.atan2(y, x), "ZYX");
      object.visible = !(Age > 0 && Age < 0.06); // its owner's starts inside the camera
    },
  };
}

/** @param {Pickup} pickup @returns {Model<Pickup>} */
export function pickup({ Health, Rockets }) {
  const item = new THREE.Group();
  if (Health) item.add(part(HEALTH, [0.16, 0.6, 0.2], [0, 0, 0]), part(HEALTH, [0.16, 0.2, 0.6], [0, 0, 0]));
  for (const y of Rockets ? (Health ? [-0.5, 0.5] : [-0.2, 0, 0.2]) : []) item.add(part(FIRE, [0.09, 0.09, 0.32], [0, y, 0], { shape: BALL }));
  let time = 0;
  return {
    object: group(item, part(Health ? HEALTH : FIRE, [0.5, 0.5, 0.03], [0, 0, 0], { shape: BALL, glows: true })),
    pose(_, dt) {
      item.rotation.z = time += 2 * dt;
      item.position.z = 0.85 + 0.1 * Math.sin(time);
    },
  };
}

/** Keeps a model in a scene for each entity of one kind. @template {{ Pos: Point }} T */
export class Troupe {
  /** @type {Map<number, Model<T>>} */
  #models = new Map();

  /** @param {THREE.Scene} scene @param {(state: T) => Model<T>} build */
  constructor(scene, build) {
    this.scene = scene;
    this.build = build;
  }

  /** @param {readonly (T & { id: number })[]} entities @param {number} dt */
  show(entities, dt) {
    for (const [id, { object }] of this.#models) {
      if (entities.some((entity) => entity.id === id)) continue;
      object.removeFromParent();
      this.#models.delete(id);
    }
    for (const entity of entities) {
      const model = this.#models.get(entity.id) ?? this.build(entity);
      if (!model.object.parent) this.scene.add(model.object);
      this.#models.set(entity.id, model);
      model.object.position.fromArray(entity.Pos);
      model.pose(entity, dt);
    }
  }
}
