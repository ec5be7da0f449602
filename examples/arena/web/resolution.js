// Trades pixels for frames on a slow machine.

/** Frames a second below which the picture gets coarser, and above which it gets finer again. */
const [SLOW, FAST] = [28, 55];
const [STEP, COARSEST] = [0.8, 0.4];
/** The frame rate is taken over this many ms. */
const SPAN = 1000;

/**
 * Returns a function to call on each frame. The shell gives the canvas a pixel for each that it is laid out on, and
 * hud.css lays it out on a share of the stage and stretches it back.
 * @param {HTMLCanvasElement} canvas
 */
export function adaptResolution(canvas) {
  let [share, frames, since] = [1, 0, performance.now()];
  return (/** @type {number} */ now) => {
    frames++;
    if (now - since < SPAN) return;
    const rate = (1000 * frames) / (now - since);
    if (rate < SLOW) share = Math.max(COARSEST, share * STEP);
    if (rate > FAST) share = Math.min(1, share / STEP);
    [frames, since] = [0, now];
    canvas.style.setProperty("--share", String(share));
  };
}
