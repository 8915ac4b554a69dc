"""The games for people: screens, sound and saves, around the same envs that agents play."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
