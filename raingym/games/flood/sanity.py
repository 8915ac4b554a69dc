"""What holds between the fields of any Flood game that was really played. A snapshot file must show it too."""

import numpy as np

from raingym.engine.episode import DECIDING
from raingym.games.flood.state import BOX, GEM, MAX_PRIZES, SPONGE, UMBRELLA


def flood(games: np.ndarray) -> dict[str, np.ndarray]:
    settings, lying = games["settings"], np.arange(MAX_PRIZES) < games["prize_count"][:, np.newaxis]
    laid = {BOX: settings["boxes"], GEM: settings["gems"], SPONGE: settings["sponges"]}
    laid[UMBRELLA] = settings["umbrella_chance"] > 0
    left = [(lying & (games["prize_sort"] == sort)).sum(axis=1) <= most for sort, most in laid.items()]
    return {
        "fast-forward flag": ~games["idle"],
        "phase": games["phase"] != DECIDING,
        "prizes": np.all(left, axis=0),
    }
