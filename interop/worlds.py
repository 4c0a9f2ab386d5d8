"""Gymnasium environments with the habits that the bridge must cope with."""

import os
import sys
from typing import Any

import gymnasium
import numpy
from gymnasium import spaces


class Doors(gymnasium.Env):  # type: ignore[misc]
    """Has doors -1, 0 and 1, which pay their number and of which one is locked. It is noisy on every stream."""

    action_space = spaces.Discrete(3, start=-1)
    observation_space = spaces.Dict(locked=spaces.Discrete(3, start=-1), lamps=spaces.MultiBinary(2))

    def __init__(self, mask_in_info: bool = True) -> None:
        print("a banner", sys.stdin.read())
        if not mask_in_info:
            self.action_masks = self.mask
        self.mask_in_info = mask_in_info

    def mask(self) -> Any:
        return (numpy.arange(-1, 2) != self.locked).astype(numpy.int8)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.locked = self.np_random.integers(-1, 2)
        return {"locked": self.locked, "lamps": [1, 0]}, {"action_mask": self.mask()} if self.mask_in_info else {}

    def step(self, action: int) -> tuple[Any, ...]:
        assert action in self.action_space and action != self.locked
        os.write(1, b"as a C library prints\n")
        info = {"noise": numpy.float32(action == 1), "wear": numpy.array([0.5, 0.25])}
        return {"locked": self.locked, "lamps": [0, 1]}, numpy.float32(action), numpy.True_, False, info


class Mirror(gymnasium.Env):  # type: ignore[misc]
    """Shows the action that it got, and returns a cost as Safety-Gymnasium does."""

    def __init__(self, dtype: str = "float64", reward: str = "0") -> None:
        self.action_space = self.observation_space = spaces.Box(-1, 2, (2, 3), numpy.dtype(dtype))
        self.reward = float(reward)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        return numpy.zeros((2, 3)), {}

    def step(self, action: Any) -> tuple[Any, ...]:
        assert action in self.action_space and action.dtype == self.action_space.dtype
        return action, self.reward, action[0, 0], False, True, {}


def keypad() -> Any:
    env = Mirror()
    env.action_space = spaces.MultiDiscrete([2, 2])
    return env


def chatter() -> Any:
    env = Mirror()
    env.observation_space = spaces.Sequence(spaces.Discrete(2))
    return env
