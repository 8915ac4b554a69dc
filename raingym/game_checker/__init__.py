"""`raingym.check_game`: what every game must do, for the engine and its users to rely on it."""

import dataclasses

from raingym import games
from raingym.engine.jit.errors import RuleError
from raingym.evaluation.check_agents import check_agents
from raingym.game_checker import declarations, play


class ContractError(ValueError):
    """A game breaks the contract. The message says how."""


def check_game(id: str) -> None:
    """Play a registered game at its defaults and at the ends of its settings' ranges, or raise `ContractError`.

    It checks all that the `Game` declares, and that observations and fields stay within their ranges. It checks that
    the same seed and actions give the same game, that every game ends, that it can be drawn, and that Gymnasium's own
    checker has no complaint. A rule that indexes out of bounds, drops a fraction or never returns is named by its
    file and line.
    """
    game = games.load(id)
    if not game.rules.is_checked:
        game = dataclasses.replace(game, rules=game.rules.with_checks())
    try:
        with games.standing_in(game):  # so that no mistake in a rule can hang the process or write over its memory
            declarations.check(game)
            for continuous in (False, True) if game.axes else (False,):
                play.check_random_play(game, continuous)
                play.check_endings(game, continuous)
                play.check_with_gymnasium(game, continuous)
            play.check_picture_and_controls(game)
            check_agents(game)
    except RuleError:
        raise
    except Exception as problem:  # much of what ran is the author's code
        is_clear = isinstance(problem, ValueError | IndexError | AssertionError | Warning)
        cause = problem if is_clear else f"{type(problem).__name__}: {problem}"
        raise ContractError(f"{game.id} breaks the contract: {cause}") from problem
