"""`Network`, the policy of plain arrays, and its file."""

import dataclasses
import itertools
import zlib
from pathlib import Path

import numpy as np
import pytest

import raingym
from raingym.policies.network import FORMAT, Network

SAMPLES = Path(__file__).parents[1] / "samples"
OBSERVATIONS = (np.arange(37 * 70).reshape(37, 70) ** 2 % 101 / 25 - 2).astype(np.float32)


def network(activation="relu", head="argmax", **fields):
    """No size fills a tile, and the first layer's sums take two passes."""
    layers = []
    for inputs, outputs in itertools.pairwise([70, 21, 35, 5]):
        rows = (np.arange((inputs + 1) * outputs) ** 2 % 103 / 200 - 0.25).astype(np.float32).reshape(-1, outputs)
        layers.append((rows[:-1], rows[-1]))
    return Network(layers, activation, head, **fields)


KINDS = {
    "tanh": network("tanh", "tanh"),
    "layer_norm": network(layer_norm=True),
    "gates": network(gates=(None, None, 3, None, 4)),
}


def test_each_sum_is_added_in_order_with_every_product_rounded():
    values = OBSERVATIONS
    for weights, biases in network().layers:
        sums = biases
        for column, row in zip(values.T, weights, strict=True):
            sums = sums + column[:, None] * row
        values = np.maximum(sums, 0)
    np.testing.assert_array_equal(network().outputs(OBSERVATIONS), sums)


@pytest.mark.parametrize("kind", KINDS)
def test_the_outputs_are_those_of_the_formulas(kind):
    values = OBSERVATIONS.astype(float)
    for weights, biases in KINDS[kind].layers:
        values = sums = values @ weights + biases
        if kind == "layer_norm":
            values = (sums - sums.mean(axis=1, keepdims=True)) / np.sqrt(sums.var(axis=1, keepdims=True) + 1e-6)
        values = np.tanh(values) if kind == "tanh" else np.maximum(values, 0)
    if kind == "gates":
        sums[:, [0, 1, 3]] -= np.logaddexp.reduce(sums[:, [0, 1, 3]], axis=1, keepdims=True)
        sums[:, [2, 4]] = np.where(OBSERVATIONS[:, [3, 4]] > 0, sums[:, [2, 4]], -np.inf)
    np.testing.assert_allclose(KINDS[kind].outputs(OBSERVATIONS), values if kind == "tanh" else sums, atol=2e-5)


@pytest.mark.parametrize(("kind", "checksum"), [("tanh", 2863061169), ("layer_norm", 1107061523), ("gates", 498889105)])
def test_the_outputs_have_the_same_bits_on_every_machine_and_in_any_batch(kind, checksum):
    for size in (1, 5, len(OBSERVATIONS)):
        parts = [KINDS[kind].outputs(OBSERVATIONS[row : row + size]) for row in range(0, len(OBSERVATIONS), size)]
        assert zlib.crc32(np.concatenate(parts).astype("<f4").tobytes()) == checksum


def test_observations_may_have_any_type_and_layout_but_not_another_size():
    expected = network().outputs(OBSERVATIONS)
    for given in (OBSERVATIONS.tolist(), np.asfortranarray(OBSERVATIONS), OBSERVATIONS.reshape(37, 10, 7)):
        np.testing.assert_array_equal(network().outputs(given), expected)
    np.testing.assert_array_equal(network().outputs(OBSERVATIONS[::-2]), expected[::-2])
    assert network()(OBSERVATIONS[:0]).shape == (0,)
    with pytest.raises(ValueError, match=r"rows of 70 numbers, not a batch of shape \(37, 69\)"):
        network()(OBSERVATIONS[:, 1:])


def test_a_policy_file_of_format_version_1_still_opens():
    data = (SAMPLES / "policy-v1.policy").read_bytes()
    policy = Network.from_bytes(data)
    assert policy.about == {"note": "relu(x0 - x1) against 0.5"}
    assert policy(np.array([[1.0, 0.25], [1.0, 0.75], [0.0, 1.0]])).tolist() == [0, 1, 1]
    with pytest.raises(raingym.FormatError, match="cut short"):
        Network.from_bytes(data[:-40])


def test_a_policy_file_of_format_version_2_opens_with_its_gates():
    policy = Network.from_bytes((SAMPLES / "policy-v2.policy").read_bytes())
    assert policy.about == {"note": "action 2 scores x0, and is open while x1 is 1"}
    assert policy(np.array([[0.0, 1], [0, 0], [-1, 1]])).tolist() == [2, 1, 1]
    for gates in ((None, 1), (None, None, 2), (0, 0, 1), (None, None, "1"), (None, None, 1.0), (None, None, [1])):
        with pytest.raises(raingym.FormatError, match="do not fit its header"):
            Network.from_bytes(dataclasses.replace(policy, gates=gates).to_bytes())


def test_a_policy_file_of_format_version_3_opens_with_its_layer_norm_and_needs_masks():
    data = (SAMPLES / "policy-v3.policy").read_bytes()
    policy, observations = Network.from_bytes(data), np.array([[0.2, 0.1], [0.1, 0.2], [0.1, 0.2]])
    assert (policy.about["name"], policy.about["keywords"]) == ("pqn", {"frame_stack": 2})
    assert policy(observations, np.array([[1, 1, 1], [1, 1, 1], [1, 0, 1]], bool)).tolist() == [0, 1, 2]
    assert FORMAT.unpack(policy.to_bytes()) == FORMAT.unpack(data)
    with pytest.raises(ValueError, match="action masks"):
        policy(observations)


@pytest.mark.parametrize(
    "change",
    [{"sizes": [2, 2]}, {"sizes": [-1, 2, 5]}, {"sizes": []}, {"about": 3}, {"about": {"keywords": 3}}, {"head": ""}],
)
def test_a_header_that_does_not_fit_is_refused(change):
    header, body = FORMAT.unpack((SAMPLES / "policy-v3.policy").read_bytes())
    with pytest.raises(raingym.FormatError, match="do not fit its header"):
        Network.from_bytes(FORMAT.pack(header | change, body))
