from raingym.engine.episode import FIELD, Episode
from raingym.engine.records import real
from raingym.engine.settings import EngineSettings, setting


class Settings(EngineSettings):
    duration: int = setting(1800, 1, 36_000, "Frames on the clock.")
    speed: float = setting(5.0, 0.5, 20.0, "The net's speed on each axis.")


class State(Episode):
    settings: Settings
    x: float = real(0, FIELD)
    y: float = real(0, FIELD)
    fly_x: float = real(0, FIELD)
    fly_y: float = real(0, FIELD)
