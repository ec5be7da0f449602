// The 3D picture, from the player's eyes.

import * as THREE from "three";
import { Effects } from "./effects.js";
import { eyeHeight, seatColor, vector } from "./facts.js";
import { Hitboxes } from "./hitboxes.js";
import { Troupe, pickup, rifle, robot, rocket } from "./models.js";
import { buildScenery } from "./scenery.js";

/** @import { Facts } from "./facts.js" */
/** @import { default as Game, Player } from "./game.js" */

/** The rifle is drawn small and close, so that it never pokes through a wall. */
const RIFLE_SCALE = 0.3;

THREE.Object3D.DEFAULT_UP.set(0, 0, 1);

export class View {
  camera = new THREE.PerspectiveCamera(68, 16 / 9, 0.05, 400);
  /** From 1, just after a shot, to 0. */
  recoil = 0;

  #renderer;
  #scene;
  #troupes;
  /** @type {THREE.Object3D | undefined} */
  #rifle;
  /** The seat whose colour the rifle has. */
  #seat = -1;
  #stride = 0;

  /** @param {HTMLCanvasElement} canvas @param {Facts} facts */
  constructor(canvas, facts) {
    const scene = (this.#scene = buildScenery(facts).add(this.camera));
    this.facts = facts;
    this.effects = new Effects(scene);
    this.hitboxes = new Hitboxes(scene, facts);
    this.#troupes = {
      players: new Troupe(scene, (/** @type {Player} */ player) => robot(facts, player)),
      rockets: new Troupe(scene, rocket),
      pickups: new Troupe(scene, pickup),
    };
    this.#renderer = new THREE.WebGLRenderer({ canvas, antialias: true });
    this.#renderer.shadowMap.enabled = true;
    this.camera.position.set(0, -14, 9);
    this.camera.lookAt(0, 0, 0);
  }

  /** Where the player's own tracers start. */
  muzzle() {
    return this.camera.localToWorld(new THREE.Vector3(0.25, -0.23, -1.1));
  }

  /** Looks from a player's eyes, exactly where its shots start. @param {Player} self @param {{ yaw: number, pitch: number }} aim @param {number} dt */
  lookFrom(self, { yaw, pitch }, dt) {
    this.camera.position.fromArray(self.Pos).z += eyeHeight(this.facts, self);
    this.camera.rotation.set(Math.PI / 2 + pitch, 0, yaw - Math.PI / 2, "ZXY");
    if (self.Seat !== this.#seat) this.#rifle?.removeFromParent();
    const held = (this.#rifle = (self.Seat === this.#seat && this.#rifle) || rifle(seatColor(self.Seat)));
    this.#seat = self.Seat;
    this.#stride += self.Grounded ? Math.hypot(self.Vel[0], self.Vel[1]) * dt : 0;
    held.position.set(0.25 + 0.008 * Math.sin(this.#stride), -0.25 + 0.006 * Math.cos(2 * this.#stride), -0.55 + 0.07 * this.recoil).multiplyScalar(RIFLE_SCALE);
    held.rotation.set(-Math.PI / 2 + 0.1 * this.recoil, 0, Math.PI / 2);
    held.scale.setScalar(RIFLE_SCALE);
    this.camera.add(held);
    this.recoil *= Math.exp(-14 * dt);
  }

  /** Rises from where the player fell, and watches another. @param {Player | undefined} other @param {number} dt */
  watch(other, dt) {
    this.#rifle?.removeFromParent();
    this.camera.position.z = THREE.MathUtils.damp(this.camera.position.z, 6.5, 1.5, dt);
    if (!other) return;
    const from = this.camera.quaternion.clone();
    this.camera.lookAt(vector(other.Pos));
    this.camera.quaternion.slerp(from, Math.exp(-6 * dt));
  }

  /** @param {Pick<import("foretick").Picture<Game>, "Player" | "Rocket" | "Pickup">} seen @param {number} dt */
  draw(seen, dt) {
    const { players, rockets, pickups } = this.#troupes;
    players.show(seen.Player.filter((player) => !player.own), dt);
    rockets.show(seen.Rocket, dt);
    pickups.show(seen.Pickup, dt);
    for (const { Pos } of seen.Rocket) {
      const at = vector(Pos);
      if (Math.random() < 60 * dt && at.distanceTo(this.camera.position) > 2) this.effects.burst("smoke", 1, at, "#e9e4ee");
    }
    this.hitboxes.update(dt);
    this.effects.fade();
    const { width, height } = this.#renderer.domElement;
    this.camera.aspect = width / height;
    this.camera.updateProjectionMatrix();
    this.#renderer.setViewport(0, 0, width, height);
    this.#renderer.render(this.#scene, this.camera);
    this.effects.age(dt);
  }
}
