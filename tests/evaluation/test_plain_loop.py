"""However an agent is written, it scores in `evaluate`, `record` and `predict` what it scores in a plain loop."""

import copy
import functools
import pickle
import sys

import gymnasium as gym
import numpy as np
import pytest

import raingym
import raingym_agents
from raingym.evaluation import playing
from raingym.policies import stages
from raingym.policies.agents import as_policy
from raingym.policies.network import Network
from raingym.policies.predictor import Predictor

SURVIVAL, SEEDS, BRIEF = "RaindropSurvival-v0", [3, 4, 5], {"lives": 2, "frameskip": 16}


def towards(seen):
    """For one observation or a batch."""
    return 1 + np.sign(seen[..., 0] - 0.45 * seen[..., 11]).astype(int)


class Delayed:
    """It acts on the observation of the step before."""

    def __init__(self):
        self.last = 1

    def __call__(self, seen):
        action, self.last = self.last, towards(seen)
        return action


class Resets(Delayed):
    def reset(self):
        self.last = 1


class Keeps:
    """It keeps the observation itself, which must not be written over."""

    last = None

    def __call__(self, seen):
        before, self.last = self.last, seen
        return 1 if before is None else towards(before)


def in_a_loop(make, **keywords):
    env, played = gym.make(SURVIVAL, **BRIEF, **keywords), []
    for seed in SEEDS:
        (seen, _), act, actions, is_over = env.reset(options={"episode_seed": seed}), make(), [], False
        while not is_over:
            actions.append(np.array(act(seen)).tolist())
            seen, _, is_over, _, _ = env.step(actions[-1])
        played.append(actions)
    return played


def recorded(agent, **keywords):
    replays = raingym.record(agent, SURVIVAL, seeds=SEEDS, **BRIEF, **keywords)
    return [replay.actions.tolist() for replay in replays]


@pytest.fixture(scope="module")
def delayed():
    played = in_a_loop(Delayed)
    assert played != in_a_loop(lambda: towards)
    assert len(set(map(len, played))) == len(SEEDS)
    return played


@pytest.mark.parametrize("wrap", [None, gym.Wrapper])
@pytest.mark.parametrize("agent", [Delayed, Resets(), Resets().__call__, functools.partial(Resets()), Resets, Keeps])
def test_a_callable_with_a_memory_starts_each_episode_afresh(agent, wrap, delayed):
    assert recorded(agent, wrap=wrap) == delayed


@pytest.mark.parametrize("copies", [True, False])
def test_a_callable_sees_each_episodes_own_stack_and_may_keep_it(copies):
    assert recorded(Keeps, frame_stack=2, copy=copies) == in_a_loop(Keeps, frame_stack=2)


def test_a_callable_plays_one_episode_at_a_time_under_a_vector_wrapper(delayed):
    report = raingym.evaluate(Delayed, SURVIVAL, seeds=SEEDS, wrap=gym.vector.VectorWrapper, **BRIEF)
    assert report.lengths == list(map(len, delayed))


def test_recording_under_a_vector_wrapper_says_what_to_do():
    with pytest.raises(ValueError, match="Give a `wrap` for single envs"):
        recorded(towards, wrap=gym.vector.VectorWrapper)


def test_a_callable_with_no_reset_keeps_its_memory_from_episode_to_episode():
    mine, theirs = Delayed(), Delayed()
    assert recorded(mine) == in_a_loop(lambda: theirs)


def test_a_class_is_made_once_for_each_episode():
    made = []

    class Counted(Delayed):
        def __init__(self):
            made.append(super().__init__())

    recorded(Counted)
    assert len(made) == len(SEEDS)


@pytest.mark.parametrize("batched", [False, True])
def test_an_agent_may_write_each_action_into_the_same_array(batched):
    out = np.zeros((len(SEEDS), 1) if batched else 1, np.float32)

    def push(seen):
        return np.clip(5 * seen[..., :1], -1, 1, out=out)

    expected = in_a_loop(lambda: lambda seen: np.clip(5 * seen[:1], -1, 1), continuous=True)
    assert recorded(push, continuous=True, batched=batched) == expected


def one_step_late(seen, state):
    return np.ones(len(seen), int) if state is None else state, towards(seen)


def predicting(predict, **attributes):
    return type("Agent", (), {"predict": predict, **attributes})()


@pytest.mark.parametrize(
    "predict",
    [
        lambda self, seen, state=None: one_step_late(seen, state),
        lambda self, seen, hidden=None, deterministic=True: one_step_late(seen, hidden),
        lambda self, seen, deterministic=True, temperature=1, *, hidden=None: one_step_late(seen, hidden),
        lambda self, seen, hidden=None, mask=None: one_step_late(seen, hidden),
        lambda self, seen, previous_action=None, hidden=None: one_step_late(seen, hidden),
        lambda self, seen, h=None: one_step_late(seen, h),
        lambda self, seen, epsilon=None, h=None: one_step_late(seen, h),
        lambda self, seen, h=None, episode_starts=None: one_step_late(seen, None if episode_starts.all() else h),
        lambda self, seen, hidden, starts: one_step_late(seen, None if starts.all() else hidden),
        lambda self, seen, hidden=None, /: one_step_late(seen, hidden),
        lambda self, seen, hidden=None, **others: one_step_late(seen, hidden),
        lambda self, seen, **others: one_step_late(seen, others["state"]),
        lambda self, *given: one_step_late(*given[:2]),
    ],
)
@pytest.mark.parametrize("stateless", [False, True], ids=["", "said to be stateless"])
def test_predict_gets_its_state_back_under_any_name(predict, stateless, delayed):
    assert recorded(predicting(predict, stateless=stateless)) == delayed


@pytest.mark.parametrize(
    "predict",
    [
        lambda self, seen, hidden=0: (towards(seen), 1),
        lambda self, seen, first=None, second=None: (towards(seen), 1),
        lambda self, seen, h=None: (towards(seen), {"h": 1}),
    ],
)
def test_a_state_with_no_clear_way_back_is_refused(predict):
    with pytest.raises(TypeError, match="Name that parameter `state`"):
        recorded(predicting(predict))


def test_a_second_result_that_predict_cannot_take_back_is_no_state():
    agent = predicting(lambda self, seen: (towards(seen), "value"))
    assert recorded(agent) == in_a_loop(lambda: towards)
    assert predictor(agent).predict(gym.make(SURVIVAL).reset()[0])[1] is None


@pytest.mark.parametrize(
    "predict",
    [
        lambda self, seen, epsilon=None: (towards(seen) * (not epsilon), {"q": 1}),
        lambda self, seen, epsilon=None: (towards(seen) * (epsilon is None), np.ones(len(seen))),
        lambda self, seen, greedy=False, top=5: (towards(seen), {"q": 1}),
        lambda self, seen, temperature=1.0: (towards(seen), {}),
    ],
)
def test_an_info_is_no_state_and_a_learner_with_predict_is_never_reset(predict):
    assert recorded(predicting(predict, reset=pytest.fail, obs_to_tensor=None)) == in_a_loop(lambda: towards)


def test_a_function_gets_each_observation_as_its_wrapper_gives_it():
    def as_list(env):
        return gym.wrappers.TransformObservation(env, np.ndarray.tolist, None)

    assert recorded(lambda seen: towards(np.array(seen + [])), wrap=as_list) == in_a_loop(lambda: towards)  # noqa: RUF005


@pytest.mark.needs("train")
@pytest.mark.parametrize("keywords", [{}, {"wrap": gym.Wrapper}, {"epsilon": 1e-9}, {"batched": True}], ids=str)
def test_an_action_may_be_a_tensor_with_a_gradient(keywords):
    import torch

    def push(seen):
        return torch.tensor(seen[..., :1] / 4, requires_grad=True)

    assert recorded(push, continuous=True, **keywords) == in_a_loop(lambda: lambda seen: seen[:1] / 4, continuous=True)


@pytest.mark.parametrize(("batched", "as_class"), [(False, True), (True, True), (True, False)])
def test_an_agent_of_batches_starts_each_batch_afresh(batched, as_class, delayed, monkeypatch):
    class Late:
        state = None

        def __call__(self, seen):
            actions, self.state = one_step_late(seen, self.state)
            return actions

    if not batched:
        Late.predict = Late.__call__
    if not as_class:
        Late.reset = lambda self: setattr(self, "state", None)
    monkeypatch.setattr(playing, "BATCH", 2)
    assert recorded(Late if as_class else Late(), batched=batched) == delayed


def test_the_actions_for_ended_episodes_are_ignored():
    lengths, steps = np.array(list(map(len, in_a_loop(lambda: towards)))), iter(range(10**6))
    assert recorded(lambda seen: np.where(next(steps) < lengths, towards(seen), 99), batched=True) == in_a_loop(
        lambda: towards
    )


def test_a_stateless_agent_gets_the_masks_of_the_rows_that_it_is_asked_about():
    shapes = set()

    def predict(self, seen, action_mask):
        shapes.add((len(seen), action_mask.shape))
        return towards(seen)

    recorded(predicting(predict, stateless=True))
    assert shapes == {(3, (3, 3)), (2, (2, 3)), (1, (1, 3))}


def test_an_agent_that_exits_or_cannot_be_reset_is_an_error():
    with pytest.raises(RuntimeError, match=r"called exit\(0\)"):
        recorded(lambda _: sys.exit(0))
    with pytest.raises(TypeError, match="must need no arguments"):
        recorded(type("Agent", (Delayed,), {"reset": lambda self, seed: None}))


def predictor(agent):
    env = gym.make(SURVIVAL)
    return Predictor(as_policy(agent), SURVIVAL, env.observation_space, env.action_space)


@pytest.mark.parametrize("agent", [Delayed, Resets()])
def test_predict_remembers_a_lone_episode_until_it_is_reset(agent, delayed):
    made = predictor(agent)
    assert in_a_loop(lambda: made.reset() or (lambda seen: made.predict(seen)[0])) == delayed


def test_predict_gives_each_row_an_instance_of_a_class_and_refuses_to_share_one_memory():
    seen = np.zeros((2, gym.make(SURVIVAL).observation_space.shape[0]))
    seen[:, 0] = -1, 1
    made = predictor(Delayed)
    first, state = made.predict(seen)
    assert [first.tolist(), made.predict(seen, state, [False, True])[0].tolist()] == [[1, 1], [0, 1]]
    assert made.predict(seen)[0].tolist() == [0, 2]  # it has kept the instances, although no state came back
    with pytest.raises(ValueError, match="cannot play several episodes at once"):
        predictor(Resets()).predict(seen)


def test_predict_copies_each_rows_action_and_passes_on_its_masks():
    out, seen = np.zeros((), int), np.zeros((2, gym.make(SURVIVAL).observation_space.shape[0]))
    seen[:, 0] = -1, 1
    assert predictor(lambda one: np.add(towards(one), 0, out=out)).predict(seen)[0].tolist() == [0, 2]
    masked = predictor(predicting(lambda self, seen, action_masks: action_masks.argmax(axis=1)))
    assert masked.predict(seen[0], action_masks=np.array([False, False, True]))[0] == 2


def test_a_script_forgets_unless_its_state_is_passed_back():
    env, agent = gym.make("RaindropNight-v0"), raingym_agents.make("expert", "RaindropNight-v0")
    seen = [env.reset(seed=0)[0], *(env.step(1)[0] for _ in range(200))]
    assert [agent.predict(each)[0] for each in seen] == agent.predict(np.array(seen))[0].tolist()


def test_a_script_takes_no_other_shape_for_a_part_of_a_stack():
    agent = raingym_agents.make("greedy", SURVIVAL, frame_stack=2)
    with pytest.raises(ValueError, match=r"Give raingym_agents\.make the env's keywords"):
        agent.predict(gym.make(SURVIVAL).reset()[0])


def test_a_proxy_for_one_of_our_agents_is_called_itself():
    class Proxy:
        def __getattr__(self, name):
            return getattr(greedy, name)

        def predict(self, seen):
            return towards(seen)

    greedy = raingym_agents.make("greedy", SURVIVAL)
    patched = raingym_agents.make("greedy", SURVIVAL)
    patched.predict = towards
    assert recorded(patched) == recorded(Proxy()) == in_a_loop(lambda: towards) != recorded(greedy)


def test_an_adapted_function_is_begun_once_for_each_episode(delayed):
    assert recorded(stages.acting(as_policy(Delayed), np.copy)) == delayed


def test_an_agent_may_write_over_the_frames_that_are_stacked_for_it():
    def spoiling(self, stacks):
        actions, stacks[:] = towards(stacks), 0
        return actions

    space = gym.make(SURVIVAL, frame_stack=2).observation_space
    assert recorded(predicting(spoiling, observation_space=space)) == in_a_loop(lambda: towards, frame_stack=2)


def test_a_plain_array_policy_gets_its_masks_and_tells_of_its_training_settings():
    layer = np.zeros((gym.make("RaindropStory-v0").observation_space.shape[0], 7), np.float32), np.arange(7.0)
    network = Network([layer], "relu", "argmax", needs_masks=True, about={"keywords": {"lives": 9}})
    with pytest.warns(UserWarning, match="trained with lives=9"):
        (replay,) = raingym.record(network, "RaindropStory-v0", seeds=[0], max_episode_steps=3)
    assert replay.actions.tolist() == [2, 2, 2]  # the last action that is open outside the shop


def test_a_replay_shows_the_same_episode_with_shared_spaces():
    (replay,) = raingym.record(towards, SURVIVAL, seeds=[0], max_episode_steps=40)
    own, shared = (np.array(list(replay.observations(shared_spaces=each))) for each in (False, True))
    assert np.array_equal(own, shared[:, : own.shape[1]])
    assert np.array_equal(replay.resume(40, shared_spaces=True, frame_stack=8)[1], shared[-8:].ravel())


def test_random_actions_do_not_repeat_themselves():
    (replay,) = raingym.record(lambda _: 1, "Raindrop-v0", seeds=[0], epsilon=1, max_episode_steps=600)
    assert replay.actions.tolist() == (np.random.default_rng([0, 1]).random((600, 2))[:, 1] * 3).astype(int).tolist()


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda agent: pickle.loads(pickle.dumps(agent))])
def test_an_agent_can_be_sent_to_another_process(duplicate):
    agent = raingym_agents.make("greedy", SURVIVAL, shared_spaces=True, frame_stack=2)
    assert recorded(duplicate(agent)) == recorded(agent)


def test_a_plain_array_policy_plays_from_its_runs_folder_with_its_stack(tmp_path):
    width = gym.make(SURVIVAL).observation_space.shape[0]
    weights = np.zeros((2 * width, 3), np.float32)
    weights[0] = -1, 0, 1  # the older frame's first drop
    about = {"name": "mine", "keywords": {"frame_stack": 2}}
    network = Network([(weights, np.array([0, 1e-9, 0], np.float32))], "relu", "argmax", about=about)
    (tmp_path / "model.policy").write_bytes(network.to_bytes())

    class Late(Delayed):
        def __call__(self, seen):
            action, self.last = self.last, 1 + int(np.sign(seen[0]))
            return action

    assert recorded(tmp_path) == recorded(network) == recorded(network, frame_stack=1) == in_a_loop(Late)
    assert raingym.evaluate(tmp_path, SURVIVAL, episodes=1).keywords == {"frame_stack": 2}


@pytest.mark.parametrize("epsilon", [0, 0.3])
def test_replays_made_from_actions_are_those_that_a_recorder_writes(env_id, epsilon):
    def replays(**keywords):
        agent = raingym_agents.make("greedy", env_id)
        return raingym.record(
            agent, env_id, seeds=SEEDS, epsilon=epsilon, max_episode_steps=70, frameskip=12, **keywords
        )

    for quick, tapped in zip(replays(), replays(wrap=gym.Wrapper), strict=True):
        assert quick.to_bytes() == tapped.to_bytes()
        assert quick.outcome.end._replace(interventions=()) == tapped.outcome.end
        assert quick.frames == tapped.frames
