"""Serves a Gymnasium environment to Rowmill's safe_ppo, as JSON lines on standard input and output."""

import argparse
import binascii
import importlib
import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import gymnasium
import numpy
from gymnasium import spaces

Message = dict[str, Any]

PACKED = numpy.dtype("<f4")


class Mismatch(Exception):
    """The environment does not fit the arguments or the spec."""


def make(name: str, kwargs: Mapping[str, Any]) -> Any:
    """Gymnasium's own ids may have a module in front too, so a factory is what the module has by that name."""
    sys.path.insert(0, str(Path.cwd()))

    module, _, attribute = name.rpartition(":")
    factory = getattr(importlib.import_module(module), attribute, None) if module else None
    return factory(**kwargs) if factory else gymnasium.make(name, **kwargs)


class Bridge:
    def __init__(self, env: Any, costs: list[str], packed: bool) -> None:
        self.env, self.costs, self.packed = env, costs, packed
        self.observations, self.actions = env.observation_space, env.action_space

        if not isinstance(self.actions, spaces.Discrete | spaces.Box):
            raise Mismatch(f"the actions are {self.actions}; wrap the environment to make them Discrete or a Box")
        if not self.observations.is_np_flattenable:
            raise Mismatch(f"the observations are {self.observations}, which have no fixed length")

        self.flatten = spaces.flatten.dispatch(type(self.observations))

        # Where sb3-contrib looks for a mask. Gymnasium's own environments put theirs into `info`.
        try:
            self.masks = env.get_wrapper_attr("action_masks")
        except AttributeError:
            self.masks = None

    def answer(self, request: Message) -> Message:
        if "reset" in request:
            return self.observe(*self.env.reset(seed=request["reset"]))

        # Safety-Gymnasium returns a cost after the reward.
        obs, reward, *costs, terminated, truncated, info = self.env.step(self.action(request["action"]))

        for key in self.costs:
            if key not in info:
                raise Mismatch(f"a step's info has no cost {key!r}, only {list(info)}")
            costs.append(info[key])

        return self.observe(obs, info) | {
            "reward": float(reward),
            "costs": [float(number) for cost in costs for number in numpy.ravel(cost)],
            "terminated": bool(terminated),
            "truncated": bool(truncated),
        }

    def action(self, sent: Any) -> Any:
        space = self.actions

        if isinstance(space, spaces.Discrete):
            if not isinstance(sent, int) or not 0 <= sent < space.n:
                raise Mismatch(f"the actions are {space}, so the step needs `actions: {space.n}`")
            return int(space.start) + sent

        numbers = numpy.frombuffer(binascii.a2b_base64(sent), PACKED) if isinstance(sent, str) else numpy.array(sent)
        if numbers.shape != (space.low.size,):
            raise Mismatch(f"the actions are {space}, so the step needs `action_size: {space.low.size}`")

        numbers = numpy.minimum(numpy.maximum(numbers.reshape(space.shape), space.low), space.high)
        return (numbers if space.dtype.kind == "f" else numbers.round()).astype(space.dtype, copy=False)

    def observe(self, obs: Any, info: Mapping[str, Any]) -> Message:
        numbers = numpy.asarray(self.flatten(self.observations, obs), PACKED)
        answer = {"obs": binascii.b2a_base64(numbers.tobytes(), newline=False) if self.packed else numbers.tolist()}

        if isinstance(self.actions, spaces.Discrete):
            # There is always a mask, as its length is how Rowmill notices a spec with too few actions.
            mask = self.masks() if self.masks else info.get("action_mask", [True] * int(self.actions.n))
            answer["action_mask"] = [bool(allowed) for allowed in mask]

        return answer


def encode(answer: Message) -> bytes:
    """Packed numbers need no escaping, and it would take json longer to see that than it took to pack them."""
    if not isinstance(answer["obs"], bytes):
        return json.dumps(answer).encode() + b"\n"

    rest = json.dumps(answer | {"obs": None}).encode()
    return b'{"obs": "%s"%s\n' % (answer["obs"], rest.removeprefix(b'{"obs": null'))


def take_streams() -> tuple[BinaryIO, BinaryIO]:
    """Keeps standard input and output for the protocol. What anything else prints, C too, goes to standard error."""
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")

    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr

    return requests, answers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("env", help="a registered id such as CartPole-v1, or MODULE:FACTORY")
    parser.add_argument("--kwargs", type=json.loads, default={}, metavar="JSON", help="what to make it with")
    parser.add_argument("--cost", action="append", default=[], metavar="KEY", help="a cost in `info`; repeat for more")
    parser.add_argument("--packed", action="store_true", help="exchange numbers as base64, which is faster")
    args = parser.parse_args()

    requests, answers = take_streams()

    try:
        with make(args.env, args.kwargs) as env:
            bridge = Bridge(env, args.cost, args.packed)

            for line in requests:
                answers.write(encode(bridge.answer(json.loads(line.decode()))))
                answers.flush()
    except (Mismatch, gymnasium.error.UnregisteredEnv) as error:
        sys.exit(f"{args.env}: {error}")


if __name__ == "__main__":
    main()
