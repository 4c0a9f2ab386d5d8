"""The bridge that `rowmill init gymnasium` writes, between the command and real Gymnasium environments."""

import json
import shutil
import sys

import gymnasium
import numpy
import pytest

from harness import FAILED, ROOT, step
from worlds import Doors

LINKS = pytest.mark.parametrize("link", [[], ["--packed"]], ids=["text", "packed"])


@pytest.fixture
def train(mill):
    """train(ARGUMENTS, **OPTIONS) runs safe_ppo on the bridge, and returns the rollouts, or else the error."""
    mill.call("init", "gymnasium")
    shutil.copy(ROOT / "interop" / "worlds.py", mill.home)

    def run(arguments, fails=False, **options):
        env = {"command": [sys.executable, "gym_bridge.py", *arguments]}
        steps = [step("safe_ppo", **{"name": "policy", "env": env, "total_steps": 256, "n_steps": 128, **options})]
        if fails:
            return mill.run(steps, expect=FAILED)["error"]

        mill.run(steps)
        return mill.rows("policy_rollouts")

    return run


def test_the_recipe_learns_to_balance(mill):
    mill.call("init", "gymnasium")
    mill.call("run", "gymnasium.yaml", "--set", f"python={sys.executable}")

    first, *_, last = mill.sql("SELECT mean_return FROM gym_policy_curves ORDER BY updates")
    assert first["mean_return"] < 30 and last["mean_return"] > 200


@LINKS
def test_rollouts_replay_in_gymnasium(train, link):
    rows = train(["Pendulum-v1", *link], action_size=1)
    assert [row["step"] for row in rows if row["truncated"]] == [199, 55]
    assert max(abs(row["action"][0]) for row in rows) > 2, "no action needed clipping"

    env = gymnasium.make("Pendulum-v1").unwrapped
    for row, following in zip(rows, [*rows[1:], None], strict=True):
        cos, sin, speed = row["obs"]
        env.state = numpy.array([numpy.arctan2(sin, cos), speed])
        obs, reward, *_ = env.step(row["action"])
        assert (row["next_obs"] or following["obs"]) == pytest.approx(obs, abs=1e-4)
        assert row["reward"] == pytest.approx(reward, abs=1e-4)


def test_packing_changes_nothing(train):
    assert train(["Pendulum-v1"], action_size=1) == train(["Pendulum-v1", "--packed"], action_size=1)


def test_an_id_with_a_module_and_a_stock_mask(train):
    taxi = max(name for name in gymnasium.registry if name.startswith("Taxi-"))
    env = gymnasium.make(taxi).unwrapped

    for row in train([f"gymnasium.envs:{taxi}"], actions=6):
        assert row["action_mask"] == env.action_mask(row["obs"].index(1)).astype(bool).tolist()
        assert row["action_mask"][row["action"]]


@pytest.mark.parametrize("mask_in_info", [True, False])
def test_a_noisy_environment_with_a_start_masks_and_costs(train, mask_in_info):
    arguments = ["worlds:Doors", "--kwargs", json.dumps({"mask_in_info": mask_in_info}), "--cost=wear", "--cost=noise"]
    rows = train(arguments, actions=3, constraint_thresholds=[1, 1, 1])
    assert {row["action"] for row in rows} == {0, 1, 2}

    for row in rows:
        locked = row["action_mask"].index(False)
        seen = gymnasium.spaces.unflatten(Doors.observation_space, numpy.array(row["obs"]))
        assert (seen["locked"], seen["lamps"].tolist()) == (locked - 1, [1, 0])
        assert (row["reward"], row["costs"]) == (row["action"] - 1, [0.5, 0.25, row["action"] == 2])


@LINKS
@pytest.mark.parametrize(("dtype", "fit"), [("float64", numpy.asarray), ("int32", numpy.round)])
def test_a_box_is_clipped_and_a_sixth_value_is_a_cost(train, link, dtype, fit):
    arguments = ["worlds:Mirror", "--kwargs", json.dumps({"dtype": dtype}), *link]

    for row in train(arguments, action_size=6, constraint_thresholds=[2]):
        taken = fit(numpy.clip(row["action"], -1, 2))
        assert row["next_obs"] == pytest.approx(taken)
        assert row["costs"] == pytest.approx(taken[:1])


@pytest.mark.parametrize(
    ("arguments", "options", "complaint"),
    [
        (["CartPol-v1"], {"actions": 2}, "Did you mean"),
        (["Acrobot-v1"], {"actions": 2}, "has length 3, but there are 2 actions"),
        (["Pendulum-v1"], {"actions": 2}, "`action_size: 1`"),
        (["Pendulum-v1", "--packed"], {"action_size": 2}, "`action_size: 1`"),
        (["CartPole-v1", "--cost", "falls"], {"actions": 2, "constraint_thresholds": [0]}, "no cost 'falls'"),
        (["CartPole-v1"], {"actions": 2, "constraint_thresholds": [0]}, "`costs` has length 0"),
        (["worlds:Mirror"], {"action_size": 6}, "`costs` has length 1"),
        (["worlds:Mirror", "--kwargs", '{"reward": "nan"}'], {"action_size": 6}, "`reward` must be a finite number"),
        (["worlds:keypad"], {"actions": 4}, "Discrete or a Box"),
        (["worlds:chatter"], {"action_size": 6}, "no fixed length"),
    ],
)
def test_what_does_not_fit_fails_the_run(train, arguments, options, complaint):
    assert complaint in train(arguments, fails=True, **options)
