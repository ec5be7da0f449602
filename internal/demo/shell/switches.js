// The controls that every demo has.

import { Section } from "./controls.js";
import { element } from "./dom.js";

/** @typedef {import("foretick").Client<any>} Client */

const FIXED_DELAY = 100;
const MAX_TRACE_MIB = 32;

/** @param {Client} client @param {() => void} delayChanged */
export function addNetcodeSwitches({ options }, delayChanged) {
  const section = new Section("Netcode");
  /** @type {[string, string, string | undefined, string, "noPrediction" | "noReconciliation" | "noInterpolation" | "noEasing"][]} */
  const toggles = [
    ["prediction", "Prediction", "P", "Off: you move a whole round trip after you press.", "noPrediction"],
    ["reconciliation", "Reconciliation", "R", "Off: once the server moves you, you stay wrong.", "noReconciliation"],
    ["interpolation", "Interpolation", "I", "Off: others hop from one snapshot to the next.", "noInterpolation"],
    ["easing", "Eased corrections", undefined, "Off: a correction is a jump, not a glide.", "noEasing"],
  ];
  for (const [id, label, key, hint, option] of toggles) section.toggle({ id, label, key, hint, value: true }, (on) => (options[option] = !on));
  section.choice(
    {
      id: "blend", label: "Blend", value: "hermite", choices: [["linear", "Linear"], ["hermite", "Hermite"]],
      hint: "Under heavy loss, linear cuts the corners of a curve.",
    },
    (blend) => (options.linear = blend === "linear"),
  );
  section.choice(
    {
      id: "delay", label: "Delay", value: "adaptive", choices: [["fixed", `Fixed ${FIXED_DELAY} ms`], ["adaptive", "Adaptive"]],
      hint: "Add jitter: adaptive backs off, and fixed stutters.",
    },
    (delay) => {
      options.delay = delay === "fixed" ? FIXED_DELAY : 0;
      delayChanged();
    },
  );
}

/** @param {Client} client */
export function addNetworkSwitches(client) {
  const section = new Section("Network");
  const link = {};
  const set = (/** @type {import("foretick").Link} */ change) => client.setLink(Object.assign(link, change));
  section.choice(
    {
      id: "latency", label: "Latency", key: "L", value: 100, choices: [[50, "50"], [100, "100"], [200, "200 ms"]],
      hint: "Each way. The server falls behind; you do not.",
    },
    (ms) => set({ rtt: 2 * ms }),
  );
  section.slider(
    { id: "jitter", label: "Jitter", value: 0, max: 200, step: 5, unit: " ms", hint: "Snapshots bunch up in the graph, and the delay grows." },
    (jitter) => set({ jitter }),
  );
  section.slider(
    { id: "loss", label: "Loss", value: 0, max: 70, unit: "%", hint: "Snapshots go missing, yet no input does." },
    (percent) => set({ loss: percent / 100 }),
  );
  addTraceLoader(section, client);
}

/** @param {Section} section @param {Client} client */
function addTraceLoader(section, client) {
  const hint = "Replay a real network: a .csv, or an .up with its .down.";
  const picker = element("input", { id: "trace-files", type: "file", multiple: true, hidden: true });
  const button = element("button", { id: "trace" });
  const note = section.row({ id: "trace", label: "Trace", hint }, element("div", {}, picker, button));
  const show = (/** @type {"idle" | "playing" | "failed"} */ state, /** @type {string} */ text) => {
    Object.assign(note, { id: "trace-note", className: state, textContent: text, role: "status" });
    button.textContent = state === "playing" ? "Stop" : "Load a file";
  };
  button.onclick = () => {
    if (note.className !== "playing") return picker.click();
    client.setTrace();
    show("idle", hint);
  };
  picker.onchange = async () => {
    const files = [...(picker.files ?? [])];
    picker.value = "";
    try {
      client.setTrace(...(await Promise.all(inTraceOrder(files).map((file) => file.text()))));
      const effect = files.length === 1 ? "in place of the latency" : "on top of the latency";
      show("playing", `Playing ${files.map((file) => file.name).join(" and ")}, ${effect}.`);
    } catch (error) {
      show("failed", /** @type {Error} */ (error).message);
    }
  };
  show("idle", hint);
}

/** @param {File[]} files */
function inTraceOrder(files) {
  const [up, down] = [".up", ".down"].map((ending) => files.find((file) => file.name.endsWith(ending)));
  if (files.some((file) => file.size > MAX_TRACE_MIB * 2 ** 20)) throw new Error(`A trace may have ${MAX_TRACE_MIB} MiB at most.`);
  if (up && down && files.length === 2) return [up, down];
  if (up || down || files.length !== 1) throw new Error("Choose one .csv, or an .up and its .down together.");
  return files;
}
