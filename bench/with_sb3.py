"""The peer of safe_ppo, and the judge of both sides' policies.

`learn` trains Stable-Baselines3's PPO, writes the policy as Rowmill does, and prints {"seconds": …, "minibatches": …}.
The seconds are those inside `PPO.learn`. `judge` prints the mean return of a policy with discrete actions.
"""

import argparse
import base64
import json
import subprocess
import sys
import time
from typing import Any

import gymnasium
import numpy
from safetensors.numpy import load_file, save_file

from gym_bridge import PACKED, make

# Rowmill's defaults, where they are not Stable-Baselines3's too.
ENT_COEF = 0.01

EPISODES = 100


class Bridged(gymnasium.Env):  # type: ignore[misc]
    """An environment with Box actions in a process of its own, reached as Rowmill reaches it."""

    def __init__(self, name: str, packed: bool) -> None:
        here = make(name, {})
        self.observation_space, self.action_space, self.packed = here.observation_space, here.action_space, packed

        command = [sys.executable, "gym_bridge.py", name, *["--packed"] * packed]
        self.process: Any = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.reset()  # waits for its imports

    def exchange(self, **request: Any) -> tuple[Any, Any]:
        self.process.stdin.write(json.dumps(request).encode() + b"\n")
        self.process.stdin.flush()

        answer = json.loads(self.process.stdout.readline())
        obs = answer["obs"]
        return numpy.frombuffer(base64.b64decode(obs), PACKED) if self.packed else numpy.array(obs, PACKED), answer

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        return self.exchange(reset=int(self.np_random.integers(2**31)))[0], {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        sent = base64.b64encode(action.astype(PACKED).tobytes()).decode() if self.packed else action.tolist()
        obs, answer = self.exchange(action=sent)
        return obs, answer["reward"], answer["terminated"], answer["truncated"], {}

    def close(self) -> None:
        self.process.communicate()


def learn(args: argparse.Namespace) -> None:
    import torch
    from stable_baselines3 import PPO

    torch.set_num_threads(args.threads)

    env = make(args.env, {}) if args.link == "none" else Bridged(args.env, args.link == "packed")
    PPO("MlpPolicy", env, n_steps=64, device="cpu").learn(64)  # PyTorch imports more at its first steps

    model = PPO("MlpPolicy", env, ent_coef=ENT_COEF, target_kl=args.target_kl or None, seed=args.seed, device="cpu")

    began = time.perf_counter()
    model.learn(args.steps)
    seconds = time.perf_counter() - began
    env.close()

    policy = model.policy
    layers = torch.nn.Sequential(*policy.mlp_extractor.policy_net, policy.action_net)
    save_file({name: tensor.numpy() for name, tensor in layers.state_dict().items()}, args.policy)

    minibatches = int(policy.optimizer.state[policy.action_net.bias]["step"])
    print(json.dumps({"seconds": seconds, "minibatches": minibatches}))


def judge(args: argparse.Namespace) -> None:
    """Actions are sampled, and every policy meets the same episodes."""
    weights, env, random = load_file(args.policy), make(args.env, {}), numpy.random.default_rng(0)

    def layer(number: int, inputs: Any) -> Any:
        return weights[f"{number}.weight"] @ inputs + weights[f"{number}.bias"]

    total = 0.0
    for episode in range(EPISODES):
        (obs, _), ended = env.reset(seed=episode), False
        while not ended:
            logits = layer(4, numpy.tanh(layer(2, numpy.tanh(layer(0, obs)))))
            obs, reward, terminated, truncated, _ = env.step(int((logits + random.gumbel(size=len(logits))).argmax()))
            total, ended = total + reward, terminated or truncated
    print(total / EPISODES)


def main() -> None:
    commands = {"learn": learn, "judge": judge}

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=commands)
    parser.add_argument("--env", required=True, help="as the bridge takes it")
    parser.add_argument("--policy", required=True, help="the safetensors file to write or to judge")
    parser.add_argument("--link", choices=["none", "packed", "text"], default="none", help="how the bridge is used")
    parser.add_argument("--steps", type=int, default=10_240)
    parser.add_argument("--target-kl", type=float, default=0, help="0 runs every epoch")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seed", type=int, default=1)

    args = parser.parse_args()
    commands[args.command](args)


if __name__ == "__main__":
    main()
