"""The file from `policy.save()`. It has a policy's weights and most of its arguments, but does not name its class."""

import contextlib
import importlib.util
import pkgutil
from pathlib import Path
from typing import Any

# Any other class of the two libraries is one of these with another features extractor, which the file does name.
_CLASSES = {
    "stable_baselines3": (
        *("common.policies:ActorCriticPolicy", "dqn.policies:DQNPolicy", "dqn.policies:QNetwork"),
        *("sac.policies:SACPolicy", "sac.policies:Actor", "td3.policies:TD3Policy", "td3.policies:Actor"),
    ),
    "sb3_contrib": (
        *("common.maskable.policies:MaskableActorCriticPolicy", "common.recurrent.policies:RecurrentActorCriticPolicy"),
        *("qrdqn.policies:QRDQNPolicy", "qrdqn.policies:QuantileNetwork", "tqc.policies:TQCPolicy"),
        *("crossq.policies:CrossQPolicy", "crossq.policies:Actor", "ars.policies:ARSPolicy"),
    ),
}
ADVICE = "Open it with its own class, as in MyPolicy.load(path), and pass that policy to raingym.evaluate"


def load_policy(path: Path) -> Any:
    """The policy of the first class that takes exactly these arguments and weights. The file must be trusted."""
    import torch

    saved = torch.load(path, map_location="cpu", weights_only=False)
    if hasattr(saved, "predict"):  # from `torch.save(policy)`
        return saved
    if not isinstance(saved, dict) or saved.keys() != {"data", "state_dict"}:
        raise ValueError(f"it holds no policy's arguments. {ADVICE}")
    arguments, weights = saved["data"], saved["state_dict"]
    for package in filter(importlib.util.find_spec, _CLASSES):
        for place in _CLASSES[package]:
            policy_class = pkgutil.resolve_name(f"{package}.{place}")
            with contextlib.suppress(TypeError, ValueError, RuntimeError, AssertionError, AttributeError):
                policy = policy_class(**arguments | _unsaved_arguments(arguments, weights))
                policy.load_state_dict(weights)
                holds_all = all(torch.equal(held, weights[name]) for name, held in policy.state_dict().items())
                if holds_all and policy._get_constructor_parameters().keys() == arguments.keys():
                    return policy
    raise ValueError(
        f"its policy is of no class of {' or '.join(filter(importlib.util.find_spec, _CLASSES))}. {ADVICE}"
    )


def _unsaved_arguments(arguments: dict[str, Any], weights: dict[str, Any]) -> dict[str, Any]:
    """Those that `policy.save` leaves out, and that the weights show."""
    found: dict[str, Any] = {}
    actors = [name for name in weights if name.startswith("pi_features_extractor.")]
    if any(not weights[name].equal(weights[f"vf{name[2:]}"]) for name in actors):
        found["share_features_extractor"] = False
    if layers := [name for name in weights if name.startswith("lstm_actor.weight_hh")]:
        own_lstm = "lstm_critic.weight_hh_l0" in weights
        found |= {"lstm_hidden_size": weights[layers[0]].shape[1], "n_lstm_layers": len(layers)}
        found |= {"enable_critic_lstm": own_lstm, "shared_lstm": not own_lstm and "critic.weight" not in weights}
    if "normalize_images" not in arguments:  # ARS. Its linear policy has no squashing by default, and its MLP has
        found |= {"with_bias": "action_net.0.bias" in weights, "squash_output": bool(arguments.get("net_arch"))}
    return found
