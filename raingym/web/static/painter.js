/** Drawing in the field's units, on a square canvas of any size. It has the shapes of Python's `Canvas`. */

import { FIELD, clamp, common, data } from "./data.js";

export const [LEFT, CENTRE, RIGHT] = [0, 0.5, 1];
export const [WHITE, BLACK] = [
  [255, 255, 255],
  [0, 0, 0],
];
const SPRITE_REACH = 2; // art may spread this many times its radius from its centre
const [KEPT_SPRITES, KEPT_BACKDROPS] = [600, 3];
const FONT = getComputedStyle(document.body).fontFamily;

/** @type {(paint: Paint) => string} */
export const cssColour = ([red, green, blue, alpha = 255]) => `rgba(${red},${green},${blue},${alpha / 255})`;
/** @type {(paint: Paint, opacity: number) => Paint} */
export const faded = (paint, opacity) => [...paint.slice(0, 3), 255 * clamp(opacity, 0, 1)];

export class Painter {
  /** @type {Map<string, HTMLCanvasElement>} */
  sprites = new Map();
  /** @type {Map<string, HTMLCanvasElement>} */
  backdrops = new Map();
  scale = 1; // pixels to a unit
  snaps = true; // panels end on whole pixels, so that neighbours meet exactly

  /** @param {number} side in pixels */
  constructor(side, canvas = document.createElement("canvas")) {
    this.canvas = canvas;
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.resize(side);
  }

  /** @param {number} side */
  resize(side) {
    this.canvas.width = this.canvas.height = side;
    this.scale = side / FIELD;
    this.context.scale(this.scale, this.scale);
    this.context.lineCap = this.context.lineJoin = "round";
    this.sprites.clear();
    this.backdrops.clear();
  }

  /** Draw shapes that Python recorded. @param {Shape[]} shapes */
  shapes(shapes) {
    for (const [name, ...values] of shapes) Reflect.apply(this[name], this, values);
  }

  /** Draw something larger, with its origin moved. @param {number} zoom @param {Point} origin @param {() => void} draw */
  zoomed(zoom, origin, draw) {
    const { context, scale } = this;
    context.save();
    context.transform(zoom, 0, 0, zoom, ...origin);
    this.scale = scale * zoom;
    draw();
    this.scale = scale;
    context.restore();
  }

  /** Cover the whole field; a translucent paint tints it. @param {Paint | CanvasGradient} paint */
  fill(paint) {
    this.context.fillStyle = Array.isArray(paint) ? cssColour(paint) : paint;
    this.context.fillRect(0, 0, FIELD, FIELD);
  }

  /** @param {Paint} top @param {Paint} bottom */
  gradient(top, bottom) {
    const gradient = this.context.createLinearGradient(0, 0, 0, FIELD);
    [top, bottom].forEach((paint, place) => gradient.addColorStop(place, cssColour(paint)));
    this.fill(gradient);
  }

  /** Light the picture with these colours, from a point outwards. @param {Point} point @param {number} reach @param {Paint[]} paints */
  light([x, y], reach, paints) {
    const gradient = this.context.createRadialGradient(x, y, 0, x, y, reach);
    paints.forEach((paint, place) => gradient.addColorStop(place / (paints.length - 1), cssColour(paint)));
    this.context.globalCompositeOperation = "multiply";
    this.fill(gradient);
    this.context.globalCompositeOperation = "source-over";
  }

  /** Cover the field with a drawing. @param {number} drawing */
  backdrop(drawing) {
    const image = kept(this.backdrops, KEPT_BACKDROPS, `${drawing}`, () => {
      const painter = new Painter(this.canvas.width);
      painter.shapes(data.drawings[drawing]);
      return painter.canvas;
    });
    this.context.drawImage(image, 0, 0, FIELD, FIELD);
  }

  /** @param {number} drawing @param {number} x @param {number} y @param {number} radius */
  sprite(drawing, x, y, radius) {
    const pixels = Math.round(radius * this.scale * 4) / 4;
    const image = kept(this.sprites, KEPT_SPRITES, `${drawing} ${pixels}`, () => spriteImage(drawing, pixels));
    const side = image.width / this.scale;
    this.context.drawImage(image, x - side / 2, y - side / 2, side, side);
  }

  /** A disc, or a ring just inside `radius`. @param {number} x @param {number} y @param {number} radius @param {Paint} paint */
  disc(x, y, radius, paint, width = 0) {
    if (radius <= width / 2) return;
    this.context.beginPath();
    this.context.arc(x, y, radius - width / 2, 0, 2 * Math.PI);
    this.ink(paint, width);
  }

  /** @param {Box} box @param {Paint} paint */
  panel([left, top, width, height], paint, corner = 0) {
    const edges = [left, top, left + width, top + height];
    const [x0, y0, x1, y1] = this.snaps ? edges.map((edge) => Math.round(edge * this.scale) / this.scale) : edges;
    this.context.beginPath();
    this.context.roundRect(x0, y0, x1 - x0, y1 - y0, corner);
    this.ink(paint, 0);
  }

  /** @param {Point[]} points @param {Paint} paint */
  polygon(points, paint) {
    this.line(points, 0, paint);
  }

  /** @param {Point[]} points @param {number} width @param {Paint} paint */
  line(points, width, paint) {
    this.context.beginPath();
    for (const [x, y] of points) this.context.lineTo(x, y);
    this.ink(paint, width);
  }

  /** One line, with its middle at `y`. @param {string} text @param {number} x @param {number} y @param {number} size */
  text(text, x, y, size, paint = WHITE, align = CENTRE) {
    this.context.fillStyle = cssColour(paint);
    this.context.fillText(text, x - align * this.widthOf(text, size), y + 0.35 * size);
  }

  /** @param {string} text @param {number} size */
  widthOf(text, size) {
    this.context.font = `bold ${size}px ${FONT}`;
    return this.context.measureText(text).width;
  }

  /** A row of counters on dark plates, as in hud.py. @param {Counter[]} counters @param {number} x @param {number} align */
  counters(counters, x, align, top = common.MARGIN, backed = true) {
    const { TEXT, PADDING, ICON, GAP, HEIGHT, INK } = common;
    const indents = counters.map(({ icon }) => PADDING + (icon === undefined ? 0 : ICON));
    const widths = counters.map(({ text }, n) => indents[n] + this.widthOf(text, TEXT) + PADDING);
    let left = x - widths.reduce((sum, width) => sum + width + GAP, -GAP) * align;
    counters.forEach(({ text, icon, paint }, n) => {
      if (backed) this.panel([left, top, widths[n], HEIGHT], INK, HEIGHT / 2);
      if (icon !== undefined) this.sprite(icon, left + PADDING + 7, top + HEIGHT / 2, 8);
      this.text(text, left + indents[n], top + HEIGHT / 2, TEXT, paint, LEFT);
      left += widths[n] + GAP;
    });
  }

  /** Fill the path, or with a `width` draw along it. @param {Paint} paint @param {number} width */
  ink(paint, width) {
    const context = this.context;
    if (width) {
      [context.strokeStyle, context.lineWidth] = [cssColour(paint), width];
      context.stroke();
    } else {
      context.fillStyle = cssColour(paint);
      context.fill();
    }
  }
}

/** A sprite on a canvas of its own. @param {number} drawing @param {number} radius in pixels */
export function spriteImage(drawing, radius) {
  const half = Math.ceil(radius * SPRITE_REACH) + 1;
  const painter = new Painter(2 * half);
  painter.snaps = false;
  painter.context.setTransform(radius, 0, 0, radius, half, half);
  painter.shapes(data.drawings[drawing]);
  return painter.canvas;
}

/** @param {Map<string, HTMLCanvasElement>} images @param {number} most @param {string} key @param {() => HTMLCanvasElement} make */
function kept(images, most, key, make) {
  let image = images.get(key);
  if (!image) {
    if (images.size >= most) images.clear();
    images.set(key, (image = make()));
  }
  return image;
}
