import { canvas, client, disc, held, pen, run } from "./shell.js";

let pointer = [0, 0];
let clicked = false;
for (const type of /** @type {const} */ (["pointermove", "pointerdown"])) {
  canvas.addEventListener(type, (event) => {
    const scale = canvas.width / canvas.clientWidth;
    pointer = [event.offsetX * scale, event.offsetY * scale];
    clicked ||= type === "pointerdown";
  });
}

function input() {
  const [x, y] = client.seen.Player.find((/** @type {{own: boolean}} */ player) => player.own)?.Pos ?? pointer;
  const Fire = clicked;
  clicked = false;
  return {
    MoveX: held("ArrowRight", "KeyD") - held("ArrowLeft", "KeyA"),
    MoveY: held("ArrowDown", "KeyS") - held("ArrowUp", "KeyW"),
    Aim: Math.atan2(pointer[1] - y, pointer[0] - x),
    Fire,
  };
}

/** @type {{From: number[], To: number[], Target: number, until: number}[]} */
let tracers = [];
client.onEvent("Shot", (shot, { status }) => {
  if (status === "foreseen" || status === "announced") tracers.push({ ...shot, until: performance.now() + 150 });
});

/** @param {number} now */
function draw(now) {
  tracers = tracers.filter(({ until }) => until > now);
  for (const { From, To, Target } of tracers) {
    pen.strokeStyle = Target ? "#f87171" : "#64748b";
    pen.stroke(new Path2D(`M ${From[0]} ${From[1]} L ${To[0]} ${To[1]}`));
  }
  for (const { Pos, Health, own } of client.seen.Player) disc(Pos, client.extras.radius, own ? "#4ade80" : "#a78bfa", `${Health}`);
}

run(input, draw);
