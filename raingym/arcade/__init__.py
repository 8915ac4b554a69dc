"""The games for people: screens, sound and saves, around the same envs that agents play."""

from raingym.render.pygame_loader import require_pygame

require_pygame()
