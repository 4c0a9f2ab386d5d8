"""A toy agent that refunds orders. A few rules stand in for its model, so that it needs no key.

    python3 refunds.py v1

is an arm of an experiment: it reads one item on standard input, and works on it as the version in that folder.
"""

import json
import sys
from pathlib import Path

from shop import Json, Shop, ToolError

PRICE_OF_A_TURN = 0.001  # made up

RETRY = "Try again."
STOP = "Do not try this again."


def model(messages: list[Json]) -> Json:
    """Returns the next message. Like a real model, it knows only the conversation, and does as it is told there."""
    prompt = json.loads(messages[0]["content"])
    order_id = messages[1]["content"].split()[-1].rstrip(".")
    results = [message["content"] for message in messages if message["role"] == "tool"]

    def call(name: str, **arguments: str) -> Json:
        function = {"name": name, "arguments": json.dumps({"order_id": order_id, **arguments})}
        calls = [{"id": f"call_{len(results)}", "type": "function", "function": function}]
        return {"role": "assistant", "content": None, "tool_calls": calls}

    if not results:
        return call("get_order")

    if results[0].startswith("Error"):
        return {"role": "assistant", "content": f"I cannot find order {order_id}."}

    if len(results) > 1 and not results[-1].startswith("Error"):
        to = json.loads(results[-1]).get("to")
        answer = f"Order {order_id} is refunded to your {to.replace('_', ' ')}." if to else "A colleague will write."
        return {"role": "assistant", "content": answer}

    ways_left = prompt["refund_to"][sum(result.endswith(STOP) for result in results) :]
    if not ways_left or json.loads(results[0])["amount"] > prompt["hand_over_above"]:
        return call("hand_over")

    return call("refund", to=ways_left[0])


class Agent:
    """The harness: it gives the model its turns, runs the tools, and says what to do about an error."""

    def __init__(self, folder: Path) -> None:
        self.prompt = (folder / "prompt.json").read_text(encoding="utf-8")
        self.settings: Json = json.loads((folder / "harness.json").read_text(encoding="utf-8"))

    def work(self, request: str, shop: Shop) -> list[Json]:
        messages: list[Json] = [{"role": "system", "content": self.prompt}, {"role": "user", "content": request}]
        failures: list[Json] = []

        for _ in range(self.settings["max_turns"]):
            messages.append(model(messages))
            if "tool_calls" not in messages[-1]:
                break

            call = messages[-1]["tool_calls"][0]
            function = call["function"]
            try:
                result = json.dumps(shop.call(function["name"], json.loads(function["arguments"])))
            except ToolError as error:
                failures.append(function)
                result = f"Error: {error}. {self.advice(failures.count(function))}"

            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})

        return messages

    def advice(self, attempts: int) -> str:
        limit = self.settings["max_attempts"]
        return RETRY if limit is None or attempts < limit else STOP


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)

    item = json.load(sys.stdin)
    shop = Shop(item["initial_state"])
    messages = Agent(Path(sys.argv[1])).work(item["input"], shop)

    turns = sum(message["role"] == "assistant" for message in messages)
    json.dump({"messages": messages, "final_state": shop.state(), "cost": turns * PRICE_OF_A_TURN}, sys.stdout)


if __name__ == "__main__":
    main()
