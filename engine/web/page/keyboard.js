// What the player's hands are doing.

/** @import { Point } from "./types.js" */

// By where they are, so that WASD is in the same place on any layout.
const LEFT = ["ArrowLeft", "KeyA"];
const RIGHT = ["ArrowRight", "KeyD"];
const UP = ["ArrowUp", "KeyW"];
const DOWN = ["ArrowDown", "KeyS"];
const CHARGE = ["ShiftLeft", "ShiftRight"];
const FIRE = ["Space", "Pointer"];
const ALL = [LEFT, RIGHT, UP, DOWN, CHARGE, FIRE].flat();

/**
 * Whether the control that has the focus needs this key itself.
 * @param {KeyboardEvent} event
 * @returns {boolean}
 */
function isForThePanel({ target, code, ctrlKey, metaKey, altKey }) {
  const isControl = target instanceof HTMLInputElement || target instanceof HTMLButtonElement;
  const isUsed = isControl && (target.type === "text" || /^(Arrow|Space)/.test(code));
  return isUsed || ctrlKey || metaKey || altKey;
}

export class Keyboard {
  /** @type {Set<string>} */
  #down = new Set();
  /** @type {Point | null} In shares of the canvas, while it is over it. */
  pointer = null;
  /** @type {Point} The last way that was walked. */
  facing = [1, 0];

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {() => void} changed
   */
  constructor(canvas, changed) {
    /** @type {(code: string, isDown: boolean) => void} */
    const set = (code, isDown) => {
      if (isDown) this.#down.add(code);
      else this.#down.delete(code);
      if (this.walk.some(Boolean)) this.facing = this.walk;
      changed();
    };
    /** @type {(event: PointerEvent) => void} */
    const point = ({ offsetX, offsetY }) => {
      this.pointer = [offsetX / canvas.clientWidth, offsetY / canvas.clientHeight];
    };
    addEventListener("keydown", (event) => {
      if (!ALL.includes(event.code) || isForThePanel(event)) return;
      event.preventDefault();
      set(event.code, true);
    });
    addEventListener("keyup", ({ code }) => set(code, false));
    // No key is reported as let go once the focus has gone.
    addEventListener("blur", () => ALL.forEach((code) => set(code, false)));
    canvas.addEventListener("pointermove", point);
    canvas.addEventListener("pointerleave", () => (this.pointer = null));
    canvas.addEventListener("pointerdown", (event) => {
      point(event);
      set("Pointer", event.button === 0);
    });
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => set("Pointer", false));
  }

  /**
   * @param {string[]} codes
   * @returns {boolean}
   */
  #has(codes) {
    return codes.some((code) => this.#down.has(code));
  }

  /** @returns {Point} */
  get walk() {
    return [+this.#has(RIGHT) - +this.#has(LEFT), +this.#has(DOWN) - +this.#has(UP)];
  }

  /** @returns {boolean} */
  get isCharging() {
    return this.#has(CHARGE);
  }

  /** @returns {boolean} */
  get isFiring() {
    return this.#has(FIRE);
  }
}
