import { colors, open } from "foretick/demo";

/** @type {import("foretick/demo").Shell<import("./game.js").default>} */
const shell = await open({
  raw: true,
  unit: "px",
  prompt: "Take over with the arrows, WASD or a drag",
  legend: [
    ["square", colors.green, "You, predicted"],
    ["outline", colors.red, "The server's last word on you"],
    ["disc", colors.blue, "The bot, interpolated"],
    ["ring", colors.grey, "Its newest snapshot"],
    ["square", colors.violet, "Other players"],
  ],
});
const { client, canvas, stick } = shell;
/** @type {Record<"width" | "height" | "square" | "bot" | "orbitX" | "orbitY" | "orbit", number>} */
const size = client.extras;
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
const GRID = 50;

shell.section("Surprise").button(
  { id: "shove", label: "Server shove", key: "K", text: "Shove me", hint: "You could not predict it, so you get corrected." },
  () => client.send("ShoveMe"),
);
shell.run(() => ({ MoveX: stick.x, MoveY: stick.y }), draw);

function draw() {
  const { seen, raw } = client;
  const scale = canvas.width / size.width;
  pen.setTransform(scale, 0, 0, scale, 0, 0);
  pen.clearRect(0, 0, size.width, size.height);
  drawFloor();
  for (const bot of raw.Bot) stroke(circle(bot.X, bot.Y, size.bot), colors.grey);
  for (const bot of seen.Bot) fill(circle(bot.X, bot.Y, size.bot), colors.blue);
  for (const player of seen.Player) if (!player.own) fill(square(player, 0), colors.violet);
  for (const player of seen.Player) if (player.own) fill(square(player, 0), colors.green);
  for (const player of raw.Player) if (player.own) stroke(square(player, 3), colors.red);
}

function drawFloor() {
  pen.fillStyle = colors.line;
  for (let x = GRID / 2; x < size.width; x += GRID) {
    for (let y = GRID / 2; y < size.height; y += GRID) pen.fillRect(x - 1, y - 1, 2, 2);
  }
  pen.setLineDash([3, 7]);
  stroke(circle(size.orbitX, size.orbitY, size.orbit), `${colors.blue}55`, 1.5);
  pen.setLineDash([]);
}

/** @param {number} x @param {number} y @param {number} radius */
function circle(x, y, radius) {
  const path = new Path2D();
  path.arc(x, y, radius, 0, 2 * Math.PI);
  return path;
}

/** @param {import("./game.js").Player} centre @param {number} margin */
function square({ X, Y }, margin) {
  const half = size.square / 2 + margin;
  const path = new Path2D();
  path.roundRect(X - half, Y - half, 2 * half, 2 * half, 4 + margin);
  return path;
}

/** @param {Path2D} path @param {string} color */
function fill(path, color) {
  stroke(path, `${color}1f`, 10);
  pen.fillStyle = color;
  pen.fill(path);
}

/** @param {Path2D} path @param {string} color */
function stroke(path, color, width = 2) {
  pen.strokeStyle = color;
  pen.lineWidth = width;
  pen.stroke(path);
}
