// Draws in metres from the centre spot.

/** @typedef {{ X: number, Y: number }} Point */

/** How much of the world the canvas shows. */
const [WIDTH, HEIGHT] = [32, 18];
/** The centre spot lies below the middle, to leave room for the score. */
const DROP = 0.6;
/** Text is set this many times too large and scaled down, since browsers refuse tiny fonts. */
const TYPE_SCALE = 100;

export class Pen {
  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  }

  clear() {
    const { context } = this;
    const scale = context.canvas.width / WIDTH;
    context.reset();
    context.setTransform(scale, 0, 0, scale, (scale * WIDTH) / 2, scale * (HEIGHT / 2 + DROP));
    context.lineCap = context.lineJoin = "round";
  }

  /** @param {Path2D} path @param {string} color */
  fill(path, color) {
    this.context.fillStyle = color;
    this.context.fill(path);
  }

  /** @param {Path2D} path @param {string} color */
  stroke(path, color, width = 0.08) {
    this.context.strokeStyle = color;
    this.context.lineWidth = width;
    this.context.stroke(path);
  }

  /** Runs draw, and then undoes what it has set. @param {(context: CanvasRenderingContext2D) => void} draw */
  apart(draw) {
    this.context.save();
    draw(this.context);
    this.context.restore();
  }

  /** @param {string} words @param {Point} centre @param {number} height @param {string} color */
  text(words, { X, Y }, height, color) {
    this.apart((context) => {
      context.translate(X, Y);
      context.scale(1 / TYPE_SCALE, 1 / TYPE_SCALE);
      const font = `800 ${Math.round(height * TYPE_SCALE)}px system-ui, sans-serif`;
      Object.assign(context, { font, fillStyle: color, textAlign: "center", textBaseline: "middle" });
      context.fillText(words, 0, 0);
    });
  }
}

/** @param {Point} centre @param {number} radius @param {number} [share] Of a whole turn. */
export function circle({ X, Y }, radius, share = 1) {
  const path = new Path2D();
  path.arc(X, Y, radius, -Math.PI / 2, (2 * share - 0.5) * Math.PI);
  return path;
}

/** @param {Point} centre @param {number} halfX @param {number} halfY */
export function box({ X, Y }, halfX, halfY, rounding = 0) {
  const path = new Path2D();
  path.roundRect(X - halfX, Y - halfY, 2 * halfX, 2 * halfY, rounding);
  return path;
}

/** @param {[number, number][]} points */
export function line(...points) {
  return new Path2D(`M${points.join("L")}`);
}
