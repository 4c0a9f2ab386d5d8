"""The agent's tools, which work on the state of one ticket. tools.json describes them."""

from typing import Any

Json = dict[str, Any]


class ToolError(Exception):
    """A call that the shop did not carry out."""


class Shop:
    """Starts from a ticket's state: its `order`, whether the `card` is valid, and how often `payments` will fail."""

    def __init__(self, initial_state: Json) -> None:
        self.order: Json = initial_state["order"]
        self.card: str = initial_state["card"]
        self.failures_left: int = initial_state["payment_failures"]
        self.resolution = "open"
        self.paid = 0

    def call(self, name: str, arguments: Json) -> Json:
        if arguments["order_id"] != self.order["id"]:
            raise ToolError("order not found")

        if name == "get_order":
            return self.order

        if name == "refund":
            return self.refund(arguments["to"])

        if name == "hand_over":
            self.resolution = "handed_over"
            return {"queue": "refunds"}

        raise ToolError(f"unknown tool {name}")

    def refund(self, to: str) -> Json:
        if to == "card" and self.failures_left > 0:
            self.failures_left -= 1
            raise ToolError("the payment service is unavailable")

        if to == "card" and self.card == "expired":
            raise ToolError("the card has expired")

        self.resolution = to
        self.paid += self.order["amount"]
        return {"refunded": self.order["amount"], "to": to}

    def state(self) -> Json:
        return {"resolution": self.resolution, "paid": self.paid, "amount": self.order["amount"]}
