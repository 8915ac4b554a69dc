/** The page of one replay. */

import { find } from "./cards.js";
import { data } from "./data.js";
import { Viewer } from "./viewer.js";

find("#stage").style.setProperty("--most", `${data.clip.size}px`);
new Viewer(data.games[0], data.recording, data.clip);
