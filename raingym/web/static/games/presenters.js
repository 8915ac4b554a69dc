/** Which presenter goes with a game. */

import { BoomshinePresenter } from "./boomshine.js";
import { FloodPresenter } from "./flood.js";
import { Presenter } from "./presenter.js";
import { RaindropPresenter } from "./raindrop.js";
/** @import { Engine } from "../engine.js" */

const PRESENTERS = { "": Presenter, raindrop: RaindropPresenter, flood: FloodPresenter, boomshine: BoomshinePresenter };

/** @type {(engine: Engine, rules: Rules, play?: PlaySound) => Presenter} */
export const presenterFor = (engine, rules, play) => new PRESENTERS[engine.game.presenter](engine, rules, play);
