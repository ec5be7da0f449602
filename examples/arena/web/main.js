import { colors, open, query } from "foretick/demo";
import { seatColor, vector } from "./facts.js";
import { Hands } from "./hands.js";
import { Hud } from "./hud.js";
import { adaptResolution } from "./resolution.js";
import { Sound } from "./sound.js";
import { View } from "./view.js";

/** @import { Outcome } from "foretick" */

/** @type {import("foretick/demo").Shell<import("./game.js").default>} */
const shell = await open({
  unit: "m",
  ownMouse: true,
  join: ["Hello", { Name: query.get("name") ?? "" }],
  prompt: "Click the picture to take over",
  legend: [
    ["square", colors.green, "Your target, as you saw it"],
    ["outline", colors.ink, "As the server rebuilt it"],
    ["outline", colors.red, "Where it really was by then"],
  ],
});
const { client, canvas, stage } = shell;
const view = new View(canvas, client.extras);
const hud = new Hud(stage, client);
const hands = new Hands(shell);
const sound = new Sound(canvas);
const countFrame = adaptResolution(canvas);
const hits = { seen: 0, confirmed: 0 };
let [life, seat, lastFrame] = [0, -1, 0];

Object.assign(shell, { hands, hits, view }); // for the console, and for tests
addControls();
compareShots();
watchOwnEvents();
watchOthers();
hud.offerChat((Text) => client.send("Chat", { Text }));
client.onMessage("Chat", (line) => hud.logChat(line));
client.onEnd(() => document.exitPointerLock());
shell.run(() => hands.input(), draw);

/** @param {number} now */
function draw(now) {
  const { seen } = client;
  const dt = Math.min(0.1, (now - lastFrame) / 1000);
  const self = seen.Player.find((player) => player.own);
  lastFrame = now;
  countFrame(now);
  if (self && shell.autopilot) [hands.yaw, hands.pitch] = [self.Yaw, self.Pitch];
  else if (self && self.id !== life) [hands.yaw, hands.pitch] = [Math.atan2(-self.Pos[1], -self.Pos[0]), 0];
  if (self) [life, seat] = [self.id, self.Seat];
  if (self) view.lookFrom(self, hands, dt);
  else view.watch(seen.Player.find((player) => player.id === client.following), dt);
  view.draw(seen, dt);
  hud.update(self);
}

function addControls() {
  const section = shell.section("Shots");
  const centimetres = (/** @type {number} */ metres) => (Number.isNaN(metres) ? "–" : `${(100 * metres).toFixed(0)} cm`);
  section.button(
    {
      id: "fullscreen", label: "Play", key: "F", text: "Full screen",
      hint: "WASD, Space to jump, C to crouch, Enter to chat. Left click is the rifle and right click a rocket: try one at your feet.",
    },
    () => (document.fullscreenElement ? document.exitFullscreen() : stage.requestFullscreen()),
  );
  section.toggle(
    { id: "rewind", label: "Lag compensation", key: "G", value: true, hint: "Off, shots that hit on your screen miss on the server." },
    (On) => client.send("Rewind", { On }),
  );
  section.toggle(
    { id: "hitboxes", label: "Hitboxes", key: "H", value: true, hint: "After each shot, where its target stood." },
    (on) => (view.hitboxes.enabled = on),
  );
  section.toggle({ id: "sound", label: "Sound", key: "M", value: true, hint: "" }, (on) => (sound.enabled = on));
  shell.figures.add("Hits you saw", () => String(hits.seen));
  shell.figures.add("Confirmed", () => String(hits.confirmed));
  shell.figures.add("Rebuilt, off by", () => centimetres(view.hitboxes.gaps.rebuilt));
  shell.figures.add("Real, off by", () => centimetres(view.hitboxes.gaps.live));
}

/** An event fires when it is foreseen and again when it is ruled on; show it just once. @param {Outcome} outcome */
function isNews({ status, wasForeseen }) {
  return status === "foreseen" || (status !== "cancelled" && !wasForeseen);
}

/** @param {import("./facts.js").Point} point */
function distanceTo(point) {
  return vector(point).distanceTo(view.camera.position);
}

function compareShots() {
  /** The client's own account of each shot that awaits the server's, by step. @type {Map<number, import("./game.js").Shot>} */
  const foreseen = new Map();
  client.onEvent("Shot", (shot, { status, step }) => {
    if (status === "foreseen") return void foreseen.set(step, shot);
    const seen = foreseen.get(step);
    foreseen.delete(step);
    if (status !== "confirmed" || !seen) return;
    if (seen.Target) hits.seen++;
    if (seen.Target && shot.Target === seen.Target) hits.confirmed++;
    view.hitboxes.compare(seen, shot);
  });
}

function watchOwnEvents() {
  client.onEvent("Shot", (shot, outcome) => {
    if (!isNews(outcome)) return;
    view.recoil = 1;
    view.effects.shot(view.muzzle(), vector(shot.To), seatColor(seat));
    sound.play("shot");
  });
  client.onEvent("Hurt", ({ From }, { status }) => {
    if (status === "foreseen" || status === "confirmed") hud.mark(status);
    if (status === "confirmed") sound.play("hit");
    if (status !== "announced") return;
    const { x, y } = view.camera.position;
    hud.wound(hands.yaw - Math.atan2(From[1] - y, From[0] - x));
    sound.play("wound");
  });
  client.onEvent("Took", (_, outcome) => isNews(outcome) && sound.play("pickup"));
  client.onEvent("Blast", ({ Pos }, outcome) => {
    if (!isNews(outcome)) return;
    view.effects.explosion(vector(Pos));
    sound.play("blast", distanceTo(Pos));
  });
}

function watchOthers() {
  client.onEvent("Tracer", ({ From, To, Seat }) => {
    const [from, to] = [vector(From), vector(To)];
    from.z -= 0.4; // from the eye down to the rifle
    if (distanceTo(To) < 1) to.z -= 0.5; // a shot in the face would fill the screen
    view.effects.shot(from, to, seatColor(Seat));
    sound.play("shot", distanceTo(From));
  });
  client.onEvent("Kill", (kill) => {
    hud.logKill(kill);
    if (kill.Victim === seat) return hud.announce(2200, hud.name(kill.Killer), " got you");
    view.effects.burst("debris", 18, vector(kill.Pos).setZ(kill.Pos[2] + 1), seatColor(kill.Victim));
    if (kill.Killer !== seat) return;
    hud.mark("kill");
    hud.announce(1200, "You got ", hud.name(kill.Victim));
    sound.play("kill");
  });
  client.onEvent("Win", ({ Seat }) => hud.announce(5000, hud.name(Seat), " wins the round"));
}
