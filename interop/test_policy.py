"""A pulled policy opens in safetensors, and PyTorch makes of it what `act` does."""

import hashlib
import json
import random

import pytest
import torch
from safetensors.torch import load_file

from harness import step

OBS, ACTIONS = 7, 3


def logs(rng, continuous):
    for episode in range(400):
        obs = [rng.gauss(0, 1) for _ in range(OBS)]

        if continuous:
            action = [rng.gauss(0, 1) for _ in range(ACTIONS)]
            logprob = torch.distributions.Normal(0, 1).log_prob(torch.tensor(action)).sum().item()
            choice = {"action": action, "logprob": logprob, "reward": -abs(action[0] - obs[0])}
        else:
            allowed = rng.sample(range(ACTIONS), 2)
            mask = [action in allowed for action in range(ACTIONS)]
            choice = {"action": allowed[0], "logprob": -0.693147, "reward": obs[allowed[0]], "action_mask": mask}

        ends = {"terminated": True, "truncated": False}
        yield {"episode_id": episode, "step": 0, "obs": obs, "costs": [0], "reward_version": "1", **choice, **ends}


@pytest.mark.parametrize("continuous", [False, True])
def test_torch_gives_the_same_probabilities(mill, seed, continuous):
    mill.run(
        [
            step("read", path=mill.jsonl(logs(random.Random(seed), continuous))),
            step("safe_ppo", name="policy", constraint_thresholds=[0], rounds=5, learning_rate=0.002, target_kl=0.1),
            step("act", policy="policy", prefix="new_"),
            step("dataset", name="acted"),
        ]
    )

    folder, rows = mill.pull("policy"), mill.rows("acted")
    weights = load_file(folder / "policy.safetensors")
    log_std = weights.pop("log_std") if continuous else None

    linear, tanh = torch.nn.Linear, torch.nn.Tanh
    network = torch.nn.Sequential(linear(OBS, 64), tanh(), linear(64, 64), tanh(), linear(64, ACTIONS))
    network.load_state_dict(weights)

    def column(name):
        return torch.tensor([row[name] for row in rows])

    outputs = network(column("obs")).detach()
    assert outputs.std() > 0.1, "an untrained policy would agree with any network"

    if continuous:
        chances = torch.distributions.Independent(torch.distributions.Normal(outputs, log_std.exp()), 1)
        noise = (column("new_action") - outputs) / log_std.exp()
        assert abs(noise.mean()) < 0.15 and abs(noise.std() - 1) < 0.1
    else:
        chances = torch.distributions.Categorical(logits=outputs.masked_fill(~column("action_mask"), -torch.inf))
        torch.testing.assert_close(column("new_probs"), chances.probs, atol=1e-5, rtol=0)

    torch.testing.assert_close(column("new_logprob"), chances.log_prob(column("new_action")), atol=1e-4, rtol=0)

    hashes = [hashlib.sha256(f"episode:{row['episode_id']}".encode()).hexdigest()[:16] for row in rows]
    assert json.loads((folder / "policy.json").read_text())["trained_on"] == sorted(hashes)
