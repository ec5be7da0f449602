// Tracers, sparks, smoke and explosions, from a fixed ring of meshes.

import * as THREE from "three";
import { BALL, CUBE, FIRE } from "./models.js";

/** Past this many at once, the oldest gives way. */
const CAPACITY = 256;

/** @typedef {{ life: number, size: number, grow?: number, speed?: number, fall?: number, opacity?: number }} Kind In seconds and metres. */

/** @satisfies {Record<string, Kind>} */
const KINDS = {
  tracer: { life: 0.1, size: 0.018 },
  spark: { life: 0.35, size: 0.05, speed: 4, fall: 12 },
  debris: { life: 1.1, size: 0.17, speed: 6, fall: 16, opacity: 3 },
  smoke: { life: 0.5, size: 0.07, grow: 0.4, speed: 0.3, opacity: 0.4 },
  flash: { life: 0.2, size: 0.5, grow: 6 },
  fireball: { life: 0.4, size: 0.7, grow: 5, opacity: 0.7 },
};

export class Effects {
  #next = 0;
  #ring = Array.from({ length: CAPACITY }, () => ({
    mesh: new THREE.Mesh(/** @type {THREE.BufferGeometry} */ (CUBE), new THREE.MeshBasicMaterial({ transparent: true, depthWrite: false })),
    velocity: new THREE.Vector3(),
    kind: /** @type {Kind} */ (KINDS.spark),
    left: 0,
  }));

  /** @param {THREE.Scene} scene */
  constructor(scene) {
    scene.add(...this.#ring.map(({ mesh }) => mesh));
  }

  /** @param {Kind} kind @param {THREE.Vector3} at @param {string} color */
  #emit(kind, at, color) {
    const particle = Object.assign(this.#ring[this.#next++ % CAPACITY], { kind, left: kind.life });
    const { mesh, velocity } = particle;
    mesh.geometry = kind.grow ? BALL : CUBE;
    mesh.material.color.set(color);
    mesh.position.copy(at);
    mesh.scale.setScalar(kind.size);
    mesh.quaternion.random();
    velocity.randomDirection().multiplyScalar(kind.speed ?? 0).z += (kind.fall ?? 0) / 5;
    return mesh;
  }

  /** @param {keyof typeof KINDS} kind @param {number} count @param {THREE.Vector3} at @param {string} color */
  burst(kind, count, at, color) {
    for (let i = 0; i < count; i++) this.#emit(KINDS[kind], at, color);
  }

  /** @param {THREE.Vector3} from @param {THREE.Vector3} to @param {string} color */
  shot(from, to, color) {
    const beam = this.#emit(KINDS.tracer, from.clone().lerp(to, 0.5), color);
    beam.scale.z = from.distanceTo(to);
    beam.lookAt(to);
    this.burst("spark", 5, to, "#ffe9a8");
  }

  /** @param {THREE.Vector3} at */
  explosion(at) {
    this.burst("fireball", 1, at, "#ff6a2a");
    this.burst("flash", 1, at, "#fff3c4");
    this.burst("debris", 10, at, FIRE);
  }

  /** Call it after drawing, so that even a slow frame shows each effect once. @param {number} dt */
  age(dt) {
    for (const particle of this.#ring) {
      const { mesh, velocity, kind } = particle;
      if ((particle.left -= dt) <= 0) continue;
      velocity.z -= (kind.fall ?? 0) * dt;
      mesh.position.addScaledVector(velocity, dt);
      mesh.scale.addScalar((kind.grow ?? 0) * dt);
    }
  }

  /** Call it before drawing. */
  fade() {
    for (const { mesh, kind, left } of this.#ring) {
      mesh.visible = left > 0;
      mesh.material.opacity = Math.min(1, ((kind.opacity ?? 1) * left) / kind.life);
    }
  }
}
