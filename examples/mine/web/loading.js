// Covers the stage with a bar while a level loads.

import { colors, element } from "foretick/demo";

/** This has its own frames, since the shell draws none before the first level. @param {import("./terrain.js").Client} client @param {HTMLElement} stage */
export function showLoading(client, stage) {
  const bar = element("progress", { id: "loading-bar" });
  const cover = element("div", { id: "loading" }, element("strong", {}, "Going down"), bar);
  cover.style.cssText = "position: absolute; inset: 0; place-content: center; justify-items: center; gap: 14px; font-size: 22px; background: #07060a";
  bar.style.cssText = `width: 280px; accent-color: ${colors.amber}`;
  stage.append(cover);
  const frame = () => {
    const waiting = client.loading || (client.playing && !client.seen.Miner.some((miner) => miner.own));
    cover.style.display = waiting && !client.ending ? "grid" : "none";
    bar.value = client.loading ? client.progress : 1;
    if (!client.ending) requestAnimationFrame(frame);
  };
  frame();
}
