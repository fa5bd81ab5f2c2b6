// Joins a room, and runs the loop. All netcode is in the module.

import init, { presets } from "./client.js";
import { Connection } from "./connection.js";
import { element, show } from "./dom.js";
import { Field } from "./field.js";
import { Keyboard } from "./keyboard.js";
import { Panel } from "./panel.js";

/** @import { Picture } from "./types.js" */

const DEFAULT_ROOM = "arena";

/** In pixels: so far that it lies the same way from anywhere in the field. */
const HORIZON = 1e9;

await init();

const address = new URL(location.href);
const canvas = element("field", HTMLCanvasElement);
const roomInput = element("room", HTMLInputElement);
const field = new Field(canvas);
const keyboard = new Keyboard(canvas, hold);
const panel = new Panel(JSON.parse(presets()), address.searchParams, () => {
  if (connection.seat) panel.apply(connection.seat.screen);
});
let connection = connect(address.searchParams.get("room") || DEFAULT_ROOM);

/**
 * @param {string} room
 * @returns {Connection}
 */
function connect(room) {
  roomInput.value = room;
  address.searchParams.set("room", room);
  history.replaceState(null, "", address);
  canvas.focus({ preventScroll: true });
  return new Connection(room, (screen) => panel.apply(screen));
}

/** @param {string} room */
function move(room) {
  connection.close("it has moved");
  connection = connect(room.trim() || DEFAULT_ROOM);
}

/** A shot goes to the pointer, or else the way that the player last walked. */
function hold() {
  const { walk, facing, pointer, isCharging, isFiring } = keyboard;
  const target = pointer ? field.pointAt(pointer) : facing.map((way) => way * HORIZON);
  connection.seat?.screen.hold(...walk, isCharging, new Float64Array(isFiring ? target : []));
}

function frame() {
  requestAnimationFrame(frame);
  const now = performance.now();
  let isPlaying = false;
  hold();
  connection.update(now);
  if (connection.seat) {
    /** @type {Picture} */
    const picture = JSON.parse(connection.seat.screen.picture(now));
    field.draw(picture, connection.seat.welcome, panel.hasGhosts, now);
    panel.read(picture, now);
    isPlaying = picture.own !== null;
    if (picture.ending) connection.close(picture.ending);
  }
  const { ending } = connection;
  element("notice", HTMLElement).hidden = isPlaying;
  element("again", HTMLElement).hidden = !ending;
  show("notice-text", ending ? `${ending[0].toUpperCase()}${ending.slice(1)}.` : "Joining…");
}

element("rooms", HTMLElement).onsubmit = (event) => {
  event.preventDefault();
  move(roomInput.value);
};
element("practice", HTMLElement).onclick = () => move("practice");
element("again", HTMLElement).onclick = () => move(roomInput.value);
// So that the arrows move the player again, and not the slider that was just dragged.
for (const id of ["network", "techniques"]) {
  element(id, HTMLElement).onpointerup = () => setTimeout(() => canvas.focus({ preventScroll: true }));
}
new Worker("metronome.js").onmessage = () => connection.update(performance.now());
frame();
