// The sliders, switches and gauges beside the field.

import { element, show } from "./dom.js";

/** @import { Screen } from "./client.js" */
/** @import { Gauges, Picture, Preset } from "./types.js" */

const SLIDERS = /** @type {const} */ (["ping", "jitter", "loss"]);
const PERFECT = { name: "perfect", ping: 0, jitter: 0, loss: 0 };
const GAUGES_EVERY_MS = 250;
const RATE_OVER_READINGS = 4;

/** @type {(id: string) => HTMLInputElement} */
const input = (id) => element(id, HTMLInputElement);

export class Panel {
  #preset = PERFECT.name;
  /** @type {{ at: number, gauges: Gauges }[]} */
  #readings = [];
  #hits = { seen: 0, counted: 0 };

  /**
   * @param {Preset[]} presets
   * @param {URLSearchParams} query It may name a `preset`, and set `ping`, `jitter` and `loss`.
   * @param {() => void} changed
   */
  constructor(presets, query, changed) {
    for (const preset of [PERFECT, ...presets]) {
      const button = document.createElement("button");
      button.textContent = preset.name;
      button.onclick = () => {
        this.#choose(preset);
        changed();
      };
      element("presets", HTMLElement).append(button);
    }
    this.#choose(presets.find(({ name }) => name === query.get("preset")) ?? PERFECT);
    for (const id of SLIDERS) {
      const asked = parseFloat(query.get(id) ?? "");
      if (Number.isFinite(asked)) this.#slide(id, asked);
      input(id).oninput = () => {
        this.#slide(id, input(id).valueAsNumber);
        changed();
      };
    }
    element("techniques", HTMLElement).oninput = changed;
  }

  /** @param {Preset} preset */
  #choose(preset) {
    for (const id of SLIDERS) this.#slide(id, preset[id]);
    this.#mark(preset.name);
  }

  /**
   * @param {(typeof SLIDERS)[number]} id
   * @param {number} value
   */
  #slide(id, value) {
    input(id).valueAsNumber = value;
    show(`${id}-value`, `${id === "jitter" ? "±" : ""}${input(id).value}${id === "loss" ? "%" : " ms"}`);
    this.#mark("");
  }

  /** @param {string} preset */
  #mark(preset) {
    this.#preset = preset;
    for (const button of element("presets", HTMLElement).children) {
      button.ariaPressed = String(button.textContent === preset);
    }
  }

  /** @returns {boolean} */
  get hasGhosts() {
    return input("ghosts").checked;
  }

  /**
   * Gives the module every setting. Hits are counted afresh, as they depend on these.
   * @param {Screen} screen
   */
  apply(screen) {
    const [ping, jitter, loss] = SLIDERS.map((id) => input(id).valueAsNumber);
    screen.set_network(this.#preset, ping, jitter, loss);
    /** @type {(id: string) => boolean} */
    const isOn = (id) => input(id).checked;
    screen.set_techniques(isOn("prediction"), isOn("reconciliation"), isOn("interpolation"), isOn("compensation"));
    this.#hits = { seen: 0, counted: 0 };
    this.#readings = [];
  }

  /**
   * @param {Picture} picture
   * @param {number} now
   */
  read({ gauges, shots, hits, own }, now) {
    this.#hits.seen += shots.filter(({ victim }) => victim !== null).length;
    this.#hits.counted += hits.filter(({ shooter }) => shooter === own?.player).length;
    if (now - (this.#readings.at(-1)?.at ?? -Infinity) < GAUGES_EVERY_MS) return;
    const oldest = this.#readings.at(0);
    this.#readings = [...this.#readings, { at: now, gauges }].slice(-RATE_OVER_READINGS);
    if (oldest) {
      /** @type {(key: "bytesDown" | "bytesUp") => string} */
      const rate = (key) => ((gauges[key] - oldest.gauges[key]) / (now - oldest.at)).toFixed(1);
      show("bytes-gauge", `${rate("bytesDown")}, ${rate("bytesUp")} kB/s`);
    }
    show("ping-gauge", gauges.pingMs === null ? "–" : `${gauges.pingMs.toFixed(0)} ms`);
    show("pending-gauge", String(gauges.pendingInputs));
    show("buffer-gauge", `${gauges.bufferedSnapshots} snapshot${gauges.bufferedSnapshots === 1 ? "" : "s"}`);
    const correction = `${gauges.lastCorrection.toFixed(1)} px (${gauges.corrections} in all)`;
    show("correction-gauge", gauges.corrections > 0 ? correction : "none");
    show("hits-gauge", `${this.#hits.seen}, ${this.#hits.counted}`);
  }
}
