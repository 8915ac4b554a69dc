/** Places Raindrop's art and sounds, as its picture.py and its presenter do. */

import { FIELD, clamp, clockText, common, counted, data, grouped } from "../data.js";
import { CONFIRM_KEYS } from "../hands.js";
import { CENTRE, LEFT, RIGHT, WHITE } from "../painter.js";
import { FLASH, Presenter } from "./presenter.js";
/** @import { Scene } from "../engine.js" */
/** @import { Hands } from "../hands.js" */
/** @import { Painter } from "../painter.js" */

const SMALL_FIELD = 520; // CSS pixels. On a field of fewer, the shop fills the width, so that it can be read
/** @type {Record<string, {zoom: number, origin: Point, heading: Point, smallText: number}>} */
const SHOP_LAYOUTS = {
  usual: { zoom: 1, origin: [0, 0], heading: [FIELD / 2, 76], smallText: 14 },
  large: { zoom: 1.4, origin: [-128, -120], heading: [156, 118], smallText: 18 },
};

export class RaindropPresenter extends Presenter {
  art = data.art.raindrop;
  kinds = this.art.kinds;
  shopLayout = SHOP_LAYOUTS.usual;

  get awaitsChoice() {
    return this.scene.value(this.kinds.SHOP) > 0;
  }

  /** @param {Scene} before @param {number} points */
  react(before, points) {
    const [{ scene, art }, { SHOP, CATCHER, DROP, LIVES, WARNING, GOAL }] = [this, this.kinds];
    if (this.awaitsChoice) return void this.play(before.value(SHOP) ? "buy" : "lose");
    const catcher = scene.one(CATCHER);
    if (this.isNight) {
      // A drop that goes out of sight is still falling, and nothing may tell where or when it lands.
      if (points > 0) this.catchAt(catcher.x, catcher.y - catcher.size);
      if (scene.value(LIVES) < before.value(LIVES)) this.play("miss");
    } else {
      const distance = (/** @type {Entity} */ drop) => Math.hypot(drop.x - catcher.x, drop.y - catcher.y);
      const [falling, costsLife] = [new Set(scene.all(DROP).map((drop) => drop.x)), scene.value(LIVES) >= 0];
      const gone = before.all(DROP).filter((drop) => !falling.has(drop.x));
      gone.sort((a, b) => distance(a) - distance(b));
      for (const drop of gone.splice(0, points)) this.catchAt(drop.x, drop.y);
      for (const drop of gone) {
        this.play("miss", costsLife ? 1 : 0.5);
        this.splash(drop.x, art.GROUND_Y, costsLife ? common.RED : common.PALE);
        if (costsLife) this.floatText("-1", drop.x, art.GROUND_Y - 24, common.RED);
      }
    }
    if (scene.value(WARNING) && !before.value(WARNING)) this.play("warning");
    if (before.value(WARNING) === 1 && !scene.value(WARNING)) this.play("thunder");
    if (this.score < scene.value(GOAL) && scene.value(GOAL) <= this.score + points) {
      this.play("level");
      this.floatText("Goal reached!", catcher.x, 540, common.GREEN);
    }
  }

  /** @param {number} x @param {number} y */
  catchAt(x, y) {
    this.play("catch");
    this.splash(x, y, this.art.WATER);
  }

  /** @param {Painter} painter */
  drawPicture(painter) {
    const [{ scene, art }, { CATCHER, DROP, WARNING, LIGHTNING, FIRST_UPGRADE }] = [this, this.kinds];
    const [catcher, warning, stun] = [scene.one(CATCHER), scene.value(WARNING), scene.value(LIGHTNING)];
    const isDark = this.isNight && this.game.hasNightPicture;
    painter.backdrop(isDark ? (stun ? art.lit_village : art.fogbound_village) : art.village);
    if (warning) painter.fill([62, 22, 104, 110 - 70 * Math.min(warning / art.GATHER_FRAMES, 1)]);
    if (stun) this.drawStrike(painter, catcher, Math.min(stun, art.FLASH_FRAMES));
    if (!this.awaitsChoice) this.drawCounters(painter);
    for (const drop of scene.all(DROP)) painter.sprite(art.drop, drop.x, drop.y, drop.size);
    const [gaze, hasRod] = [clamp(Math.round(catcher.vx / 2), -2, 2), scene.one(FIRST_UPGRADE + art.ROD)?.vx > 0];
    painter.sprite(art.catchers[gaze + 2][+(stun > 0)][+hasRod], catcher.x, catcher.y, catcher.size);
    if (this.awaitsChoice) this.drawShop(painter);
  }

  /** @param {Painter} painter @param {Entity} catcher @param {number} strength */
  drawStrike(painter, catcher, strength) {
    const [[x, y], drawings] = this.art.strikes[Math.round(catcher.x) % this.art.strikes.length];
    const [[flash, ...bolt], context] = [data.drawings[drawings[strength]], painter.context];
    context.save();
    context.globalAlpha = FLASH;
    painter.shapes([flash]);
    context.globalAlpha = 1;
    context.transform(1, 0, 0, catcher.y / y, catcher.x - x, 0);
    painter.shapes(bolt);
    context.restore();
  }

  /** @param {Painter} painter */
  drawCounters(painter) {
    const [{ scene, art }, { SCORE, GOAL, CLOCK, LIVES, MONEY, GAMES, WARNING }] = [this, this.kinds];
    const [caught, goal, frames, lives] = [SCORE, GOAL, CLOCK, LIVES].map((kind) => scene.value(kind));
    const tally = { text: goal ? `${caught} / ${goal}` : `${caught}`, icon: art.drop_icon };
    const left = [{ ...tally, paint: goal && goal <= caught ? common.GREEN : WHITE }];
    /** @type {Counter[]} */
    const right = lives >= 0 ? [{ text: `${lives}`, icon: common.heart }] : [];
    if (scene.one(MONEY)) {
      left.push(this.money());
      const { vx: played, value: toPlay } = scene.one(GAMES);
      if (played + toPlay > 1) right.unshift({ text: `Game ${played + Math.min(toPlay, 1)} of ${played + toPlay}` });
    }
    if (frames >= 0) {
      const seconds = Math.ceil(frames / common.FRAME_RATE);
      right.push({
        text: clockText(seconds),
        icon: common.clock,
        paint: seconds <= art.HURRY_SECONDS ? common.RED : WHITE,
      });
    }
    painter.counters(left, common.MARGIN, LEFT);
    painter.counters(right, FIELD - common.MARGIN, RIGHT);
    if (scene.value(WARNING))
      painter.counters([{ text: "Lightning!", icon: art.bolt, paint: common.GOLD }], FIELD / 2, CENTRE);
  }

  money() {
    return { text: grouped(this.scene.value(this.kinds.MONEY)), icon: common.coin, paint: common.GOLD };
  }

  /** @param {number} upgrade */
  canAfford(upgrade) {
    const price = this.scene.value(this.kinds.FIRST_UPGRADE + upgrade);
    return price > 0 && price <= this.scene.value(this.kinds.MONEY);
  }

  /** @param {Painter} painter */
  drawShop(painter) {
    const side = painter.canvas.clientWidth;
    this.shopLayout = side && side < SMALL_FIELD ? SHOP_LAYOUTS.large : SHOP_LAYOUTS.usual;
    painter.fill([8, 12, 26, 150]);
    painter.zoomed(this.shopLayout.zoom, this.shopLayout.origin, () => this.drawWares(painter));
  }

  /** @param {Painter} painter */
  drawWares(painter) {
    const [{ CARDS, CARD, START, BRIGHT, DIM, TOP_LEVEL, wares }, { GOLD, GREEN, PALE }] = [this.art, common];
    const { heading, smallText } = this.shopLayout;
    painter.text("Shop", ...heading, 40);
    painter.counters([this.money()], FIELD / 2, CENTRE, 108);
    for (const [upgrade, [left, top, width, height]] of CARDS.entries()) {
      const [offer, isOpen] = [this.scene.one(this.kinds.FIRST_UPGRADE + upgrade), this.canAfford(upgrade)];
      const [right, middle, { icon, title, effect }] = [left + width, top + height / 2, wares[upgrade]];
      painter.panel(CARDS[upgrade], isOpen ? CARD : [...CARD, 150], 12);
      painter.text(`${upgrade + 1}`, left + 20, middle, smallText + 1, DIM);
      painter.sprite(icon, left + 60, middle, 20);
      painter.text(title, left + 96, middle - 12, 19, isOpen ? BRIGHT : DIM, LEFT);
      painter.text(effect, left + 96, middle + 13, smallText, isOpen ? PALE : DIM, LEFT);
      for (let level = 0; level < TOP_LEVEL; level++) {
        painter.panel(
          [right - 12 - 20 * (TOP_LEVEL - level), middle + 10, 16, 8],
          level < offer.vx ? GREEN : [16, 24, 44],
          3,
        );
      }
      if (offer.value) {
        painter.text(grouped(offer.value), right - 16, middle - 12, 19, isOpen ? GOLD : DIM, RIGHT);
        painter.sprite(common.coin, right - 30 - painter.widthOf(grouped(offer.value), 19), middle - 12, 8);
      } else painter.text("Top level", right - 16, middle - 12, smallText + 2, GREEN, RIGHT);
    }
    painter.panel(START, GOLD, 12);
    const label = document.body.classList.contains("touch") ? "Next game" : "Next game (Enter)";
    painter.text(label, START[0] + START[2] / 2, START[1] + START[3] / 2, 19, [40, 30, 10]);
  }

  /** @param {Hands} hands @returns {Control | null} */
  steer(hands) {
    if (!this.awaitsChoice) {
      const [catcher, pointer] = [this.scene.one(this.kinds.CATCHER), hands.downAt ? hands.pointer : hands.clicks[0]];
      return [hands.arrows()[0] || (pointer ? Math.sign(pointer[0] - catcher.x) : 0), 0, 0];
    }
    const { zoom, origin } = this.shopLayout;
    const clicks = hands.clicks.map(([x, y]) => [(x - origin[0]) / zoom, (y - origin[1]) / zoom]);
    const isClicked = (/** @type {Box} */ [left, top, width, height]) =>
      clicks.some(([x, y]) => x >= left && x < left + width && y >= top && y < top + height);
    for (const [upgrade, card] of this.art.CARDS.entries()) {
      const isChosen = hands.tapped([`Digit${upgrade + 1}`, `Numpad${upgrade + 1}`]) || isClicked(card);
      if (isChosen && this.canAfford(upgrade)) return [0, 0, upgrade + 1];
    }
    return hands.tapped(CONFIRM_KEYS) || isClicked(this.art.START) ? [0, 0, 0] : null;
  }

  pad() {
    return super.pad().slice(0, 2);
  }

  help() {
    return {
      touch: "Hold an arrow to accelerate. To brake, push the other way.",
      mouse: "Hold its button to accelerate towards it.",
    };
  }

  outcome() {
    const [caught, lives, { goal }] = [
      `You caught ${counted(this.score, "drop")}`,
      this.scene.value(this.kinds.LIVES),
      this.settings,
    ];
    if (goal === undefined) return this.ending("Out of lives", `${caught}.`);
    const isSafe = this.score >= goal && lives < 0; // nothing could have taken the win away
    const tally = `${caught}, and the goal was ${grouped(goal)}.`;
    return this.ending(lives ? "The time is up" : "Out of lives", tally, this.engine.isSuccess || isSafe);
  }
}
