// What lies over the picture. Names and chat come from other players, and only ever become text nodes.

import { element } from "foretick/demo";
import { seatColor } from "./facts.js";

/** @import { default as Game, Kill, Player } from "./game.js" */

/** By arena.Weapon. */
const VERBS = ["shot", "headshot", "blew up"];
const MAX_LINES = 5;

/** @param {string} id @param {(Node | string)[]} children */
const box = (id, ...children) => element("div", { id }, ...children);

/** Shows an element that is otherwise clear, and fades it out. @param {HTMLElement} target @param {number} ms */
function flash(target, ms) {
  return target.animate({ opacity: [1, 1, 0], offset: [0, 0.6, 1] }, ms);
}

/** @param {HTMLElement} list @param {number} ms @param {(Node | string)[]} content */
function post(list, ms, ...content) {
  const line = element("p", {}, ...content);
  list.append(line);
  if (list.children.length > MAX_LINES) list.children[0].remove();
  flash(line, ms).onfinish = () => line.remove();
}

export class Hud {
  #marker = box("marker");
  #wound = box("wound");
  #banner = box("banner");
  #scores = box("scores");
  #feed = box("feed");
  #chat = box("chat");
  #health = element("b");
  #bar = element("i");
  #rockets = element("b");
  #alive = box("alive", box("crosshair"), box("health", this.#health, element("span", {}, this.#bar)), box("rockets", this.#rockets, "rockets"));
  #replayed = element("p");
  #killCam = box("killcam", box("sights"), this.#replayed);
  /** What the elements show, so that they change only when it does. */
  #shown = { scores: "", vitals: "", killer: NaN };

  /** @param {HTMLElement} stage @param {import("foretick").Client<Game>} client */
  constructor(stage, client) {
    this.client = client;
    /** @type {import("./facts.js").Facts} */
    this.facts = client.extras;
    this.root = box("hud", this.#wound, this.#alive, this.#killCam, this.#marker, this.#banner, this.#scores, this.#feed, this.#chat);
    document.head.append(element("link", { rel: "stylesheet", href: "/hud.css" }));
    stage.querySelector("canvas")?.after(this.root);
  }

  get #seats() {
    return this.client.seen.Scoreboard?.Seats ?? [];
  }

  /** @param {Player | undefined} self @param {number} [killer] The seat whose view the kill-cam has. */
  update(self, killer = -1) {
    const shown = { scores: JSON.stringify(this.#seats), vitals: `${self?.Health} ${self?.Rockets}`, killer };
    if (shown.scores !== this.#shown.scores) this.#showScores();
    if (shown.vitals !== this.#shown.vitals) this.#showVitals(self);
    if (shown.killer !== this.#shown.killer) this.#showKillCam(killer);
    this.#shown = shown;
  }

  /** @param {number} killer */
  #showKillCam(killer) {
    this.#killCam.hidden = killer < 0;
    if (killer >= 0) this.#replayed.replaceChildren("Kill-cam: what ", this.name(killer), " saw");
  }

  /** @param {Player | undefined} self */
  #showVitals(self) {
    this.#alive.hidden = !self;
    if (!self) return;
    const share = self.Health / this.facts.maxHealth;
    this.#health.textContent = String(self.Health);
    this.#rockets.textContent = String(self.Rockets);
    this.#bar.style.width = `${100 * share}%`;
    this.#alive.classList.toggle("low", share < 0.35);
  }

  #showScores() {
    const ranked = this.#seats.map((score, seat) => ({ ...score, seat })).filter((score) => score.Peer).sort((a, b) => b.Kills - a.Kills);
    const row = (/** @type {string} */ className, /** @type {(Node | string)[]} */ ...cells) =>
      element("p", { className }, ...cells.map((cell) => element("span", {}, cell)));
    this.#scores.replaceChildren(
      row("heading", `First to ${this.facts.killsToWin}`, "K", "D"),
      ...ranked.map(({ seat, Peer, Kills, Deaths }) => row(Peer === this.client.id ? "own" : "", this.name(seat), String(Kills), String(Deaths))),
    );
  }

  /** @param {number} seat */
  name(seat) {
    const name = element("bdi", {}, this.#seats[seat]?.Name ?? "");
    name.style.color = seatColor(seat);
    return name;
  }

  /** @param {"foreseen" | "confirmed" | "kill"} kind */
  mark(kind) {
    this.#marker.className = kind;
    flash(this.#marker, kind === "kill" ? 600 : 220);
  }

  /** @param {number} bearing Of the attacker, in radians clockwise from straight ahead. */
  wound(bearing) {
    this.#wound.style.setProperty("--bearing", `${bearing}rad`);
    flash(this.#wound, 600);
  }

  /** @param {number} ms @param {(Node | string)[]} content */
  announce(ms, ...content) {
    this.#banner.replaceChildren(...content);
    flash(this.#banner, ms);
  }

  /** @param {Kill} kill */
  logKill({ Killer, Victim, Cause }) {
    post(this.#feed, 7000, this.name(Killer), ` ${VERBS[Cause]} `, this.name(Victim));
  }

  /** @param {import("./game.js").Chat} line */
  logChat({ Name, Text }) {
    post(this.#chat, 20000, element("bdi", {}, Name), ": ", Text);
  }

  /** Adds a line to type in, which Enter opens and sends. @param {(text: string) => void} send */
  offerChat(send) {
    // 80 UTF-16 units are at most the 240 bytes of Chat.Text.
    const entry = element("input", { id: "say", maxLength: 80, hidden: true, autocomplete: "off", ariaLabel: "Chat", placeholder: "Say something" });
    this.root.append(entry);
    entry.onblur = () => Object.assign(entry, { hidden: true, value: "" });
    entry.onkeydown = (event) => {
      event.stopPropagation(); // typing is not playing
      if (event.isComposing) return;
      if (event.key === "Enter" && entry.value.trim()) send(entry.value);
      if (event.key === "Enter" || event.key === "Escape") entry.blur();
    };
    addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.target !== document.body) return;
      entry.hidden = false;
      entry.focus();
    });
  }
}
