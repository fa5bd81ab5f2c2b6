// Runs before the arena's page, and notes where the canvas has each circle in each frame.

/* exported pressedAfter, text, until */

const OWN_COLOUR = "#5cc8ff";
const pen = CanvasRenderingContext2D.prototype;
const { arc, fill, setTransform } = pen;
const drawn = [];
let centre;

pen.setTransform = function (...matrix) {
  drawn.push({ at: performance.now(), own: null, others: [] });
  setTransform.apply(this, matrix);
};
pen.arc = function (x, y, ...rest) {
  centre = [x, y];
  arc.call(this, x, y, ...rest);
};
pen.fill = function () {
  if (this.fillStyle === OWN_COLOUR) drawn.at(-1).own = centre;
  else drawn.at(-1).others.push(centre);
  fill.call(this);
};

let pressedAfter;
addEventListener("keydown", () => (pressedAfter = drawn.length - 1), { capture: true });

const text = (id) => document.getElementById(id).textContent;

async function until(isDone) {
  const deadline = performance.now() + 60_000;
  while (!isDone()) {
    if (performance.now() > deadline) throw new Error(`waited in vain for ${isDone}: ${document.body.innerText}`);
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
}
