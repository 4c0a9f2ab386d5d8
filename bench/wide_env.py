"""An environment with 778 observations and 768 continuous actions. It does little, so that the learners' time shows."""

from typing import Any

import gymnasium
import numpy

ACTIONS, GAUGES, HORIZON = 768, 10, 64


class Wide(gymnasium.Env):  # type: ignore[misc]
    """Shows a vector like an embedding and some gauges, all dense, and rewards an action that is near the vector."""

    observation_space = gymnasium.spaces.Box(-1, 1, (ACTIONS + GAUGES,), numpy.float32)
    action_space = gymnasium.spaces.Box(-1, 1, (ACTIONS,), numpy.float32)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.steps = 0
        return self.draw(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        miss = action - self.shown[:ACTIONS]
        self.steps += 1
        return self.draw(), -float(miss @ miss) / ACTIONS, False, self.steps == HORIZON, {}

    def draw(self) -> Any:
        self.shown = self.np_random.random(ACTIONS + GAUGES, numpy.float32) - 0.5
        return self.shown
