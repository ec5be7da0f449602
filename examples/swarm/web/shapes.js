// Circles, for the sea and the map.

/** @param {number} x @param {number} y @param {number} radius */
export function circle(x, y, radius, path = new Path2D()) {
  path.moveTo(x + radius, y);
  path.arc(x, y, radius, 0, 2 * Math.PI);
  return path;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Path2D} path
 * @param {{ fill?: string, line?: string, width?: number, dash?: number[] }} style
 */
export function paint(pen, path, { fill, line, width = 2, dash = [] }) {
  if (fill) {
    pen.fillStyle = fill;
    pen.fill(path, "evenodd");
  }
  if (line) {
    pen.strokeStyle = line;
    pen.lineWidth = width;
    pen.setLineDash(dash);
    pen.stroke(path);
  }
}
