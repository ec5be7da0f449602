// Each sound is one falling or rising tone.

/** @satisfies {Record<string, [wave: OscillatorType, fromHz: number, toHz: number, seconds: number, gain: number]>} */
const SOUNDS = {
  shot: ["sawtooth", 900, 90, 0.11, 0.07],
  blast: ["square", 110, 24, 0.5, 0.2],
  hit: ["sine", 1500, 1400, 0.07, 0.12],
  wound: ["triangle", 190, 70, 0.18, 0.3],
  pickup: ["sine", 500, 1300, 0.2, 0.15],
  kill: ["triangle", 660, 1320, 0.35, 0.2],
};

export class Sound {
  enabled = true;
  /** @type {AudioContext | undefined} */
  #audio;

  /** A browser lets a page make sound only once it has been clicked. @param {HTMLElement} surface */
  constructor(surface) {
    surface.addEventListener("mousedown", () => (this.#audio ??= new AudioContext()));
  }

  /** @param {keyof typeof SOUNDS} name @param {number} [distance] In metres. */
  play(name, distance = 0) {
    if (!this.#audio || !this.enabled || document.hidden) return;
    const [type, frequency, to, seconds, gain] = SOUNDS[name];
    const end = this.#audio.currentTime + seconds;
    const tone = new OscillatorNode(this.#audio, { type, frequency });
    const volume = new GainNode(this.#audio, { gain: gain / (1 + distance / 5) });
    tone.frequency.exponentialRampToValueAtTime(to, end);
    volume.gain.exponentialRampToValueAtTime(0.001, end);
    tone.connect(volume).connect(this.#audio.destination);
    tone.start();
    tone.stop(end);
  }
}
