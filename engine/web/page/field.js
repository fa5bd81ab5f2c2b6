// Draws a picture on the canvas.

/** @import { Disc, Picture, Point, Welcome } from "./types.js" */

/** A larger field scrolls. */
const MAX_VIEW = 900;
const GRID = 60;
const BEAM_MS = 300;
const OWN_COLOUR = "#5cc8ff";
const HURT_COLOUR = "#ff6b6b";
const COLOURS = ["#ffb454", "#7ee787", "#d2a8ff", "#ff9bce", "#e3d866", "#f0f3f6", "#c99a7b"];

export class Field {
  #pen;
  #view = MAX_VIEW;
  /** @type {Point} */
  #corner = [0, 0];
  /** @type {{ from: Point, to: Point, colour: string, at: number }[]} */
  #beams = [];
  /** @type {Map<number, number>} When a hit on each player was last confirmed. */
  #hurtAt = new Map();

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    const pen = canvas.getContext("2d");
    if (!pen) throw new Error("this browser has no canvas");
    this.#pen = pen;
  }

  /**
   * @param {Point} shares Of the canvas.
   * @returns {Point}
   */
  pointAt([x, y]) {
    return [this.#corner[0] + x * this.#view, this.#corner[1] + y * this.#view];
  }

  /**
   * @param {Picture} picture
   * @param {Welcome} welcome
   * @param {boolean} hasGhosts
   * @param {number} now
   */
  draw(picture, welcome, hasGhosts, now) {
    const { own, others, ghosts } = picture;
    const discs = own ? [...others, own] : others;
    /** @type {(player: number) => string} */
    const colourOf = (player) => (player === welcome.player ? OWN_COLOUR : COLOURS[player % COLOURS.length]);
    this.#frame(picture);
    this.#floor(picture);
    for (const { from, to } of picture.shots) this.#beams.push({ from, to, colour: OWN_COLOUR, at: now });
    for (const { shooter, victim } of picture.hits) {
      this.#hurtAt.set(victim, now);
      const from = others.find(({ player }) => player === shooter)?.at;
      if (from && own) this.#beams.push({ from, to: own.at, colour: HURT_COLOUR, at: now });
    }
    this.#drawBeams(now);
    for (const disc of discs) this.#disc(disc, colourOf(disc.player), nameOf(disc.player, welcome), now);
    this.#pen.setLineDash([5, 5]);
    for (const { at, radius, player } of hasGhosts ? ghosts : []) this.#ring(at, radius + 1, colourOf(player), 1.5);
    this.#pen.setLineDash([]);
  }

  /** @param {Picture} picture */
  #frame({ side, own }) {
    const { canvas } = this.#pen;
    const size = Math.round(canvas.clientWidth * devicePixelRatio);
    if (canvas.width !== size || canvas.height !== size) canvas.width = canvas.height = size;
    this.#view = Math.min(side, MAX_VIEW);
    /** @type {(at: number) => number} */
    const centred = (at) => Math.max(0, Math.min(side - this.#view, at - this.#view / 2));
    if (own) this.#corner = [centred(own.at[0]), centred(own.at[1])];
    const scale = size / this.#view;
    this.#pen.setTransform(scale, 0, 0, scale, -this.#corner[0] * scale, -this.#corner[1] * scale);
  }

  /**
   * What is out of sight is darker, as the server says nothing of it.
   * @param {Picture} picture
   */
  #floor({ own, sight }) {
    const [pen, view, [left, top]] = [this.#pen, this.#view, this.#corner];
    pen.fillStyle = "#11161e";
    pen.fillRect(left, top, view, view);
    pen.fillStyle = "#1a212d";
    if (own) pen.fillRect(own.at[0] - sight, own.at[1] - sight, 2 * sight, 2 * sight);
    pen.fillStyle = "#252e3d";
    for (let step = GRID; step < view + GRID; step += GRID) {
      pen.fillRect(left - (left % GRID) + step, top, 1, view);
      pen.fillRect(left, top - (top % GRID) + step, view, 1);
    }
  }

  /** @param {number} now */
  #drawBeams(now) {
    const pen = this.#pen;
    this.#beams = this.#beams.filter(({ at }) => now - at < BEAM_MS);
    for (const { from, to, colour, at } of this.#beams) {
      pen.globalAlpha = 1 - (now - at) / BEAM_MS;
      pen.strokeStyle = colour;
      pen.lineWidth = 3;
      pen.beginPath();
      pen.moveTo(...from);
      pen.lineTo(...to);
      pen.stroke();
    }
    pen.globalAlpha = 1;
  }

  /**
   * @param {Disc} disc
   * @param {string} colour
   * @param {string} name
   * @param {number} now
   */
  #disc({ at, radius, player, isCharging, isFading, reloading, knockouts }, colour, name, now) {
    const pen = this.#pen;
    pen.globalAlpha = isFading ? 0.3 : 1;
    pen.fillStyle = colour;
    pen.beginPath();
    pen.arc(...at, radius, 0, 2 * Math.PI);
    pen.fill();
    if (reloading > 0) this.#ring(at, (radius * reloading) / 40, "#0d1117", 2);
    if (isCharging) this.#ring(at, radius + 5, "#ffffff", 3);
    if (now - (this.#hurtAt.get(player) ?? -Infinity) < BEAM_MS) this.#ring(at, radius + 10, HURT_COLOUR, 4);
    pen.font = "15px system-ui, sans-serif";
    pen.textAlign = "center";
    const label = knockouts > 0 ? `${name} −${knockouts}` : name;
    const [left, top] = this.#corner;
    const half = pen.measureText(label).width / 2 + 4;
    const x = Math.max(left + half, Math.min(left + this.#view - half, at[0]));
    const isInView = Math.abs(x - at[0]) < half + radius;
    const y = at[1] - radius - 14;
    if (isInView) pen.fillText(label, x, y < top + 16 ? at[1] + radius + 24 : y);
    pen.globalAlpha = 1;
  }

  /**
   * @param {Point} at
   * @param {number} radius
   * @param {string} colour
   * @param {number} width
   */
  #ring(at, radius, colour, width) {
    const pen = this.#pen;
    pen.strokeStyle = colour;
    pen.lineWidth = width;
    pen.beginPath();
    pen.arc(...at, radius, 0, 2 * Math.PI);
    pen.stroke();
  }
}

/**
 * @param {number} player
 * @param {Welcome} welcome
 * @returns {string}
 */
function nameOf(player, { player: own, seats, bots }) {
  const bot = bots[player - (seats - bots.length)];
  if (player === own) return `you (p${player + 1})`;
  return bot ? `${bot} bot` : `p${player + 1}`;
}
