"""Plays a day of made-up customers against the agent, in place of production.

    python3 traffic.py monday 300 v1                    all go to the version in that folder
    python3 traffic.py tuesday 2000 refunds.lock.json   each release gets its share; release N is the folder vN

It writes traces/DAY.jsonl in OTLP's JSON, and the shop's record of each ticket to tickets/DAY.jsonl. The day's name
seeds the customers, and the clock is simulated.
"""

import json
import random
import sys
from collections import Counter
from pathlib import Path

from refunds import PRICE_OF_A_TURN, Agent
from shop import Json, Shop

MIDNIGHT_MS = 1_767_225_600_000
TURN_MS, TOOL_MS = 400, 50
OUTAGE = 1000  # more failures than any ticket has turns

REQUESTS = ["Please refund order {}.", "I sent it back. I want my money for order {}.", "Where is the refund of {}"]


def new_ticket(task_id: str, dice: random.Random) -> Json:
    order: Json = {"id": str(dice.randrange(100_000, 1_000_000)), "amount": dice.randrange(5, 225)}
    card = "expired" if dice.random() < 0.2 else "valid"
    failures = dice.choices([0, 1, OUTAGE], weights=[87, 10, 3])[0]

    # The shop's rules, which the agent is judged by.
    if order["amount"] > 200:
        owed = "handed_over"
    elif card == "expired":
        owed = "store_credit"
    else:
        owed = "handed_over" if failures == OUTAGE else "card"

    return {
        "task_id": task_id,
        "user_id": f"customer-{order['id']}",
        "request": dice.choice(REQUESTS).format(order["id"]),
        "initial_state": {"order": order, "card": card, "payment_failures": failures},
        "owed": owed,
    }


def in_parts(message: Json) -> Json:
    """Returns a message as OpenTelemetry's conventions for GenAI have it."""
    if message["role"] == "tool":
        part = {"type": "tool_call_response", "id": message["tool_call_id"], "response": message["content"]}
    elif "tool_calls" in message:
        call = message["tool_calls"][0]
        name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
        part = {"type": "tool_call", "id": call["id"], "name": name, "arguments": arguments}
    else:
        part = {"type": "text", "content": message["content"]}

    return {"role": message["role"], "parts": [part]}


def attributes(values: Json) -> list[Json]:
    return [
        {"key": key, "value": {"doubleValue" if isinstance(value, float) else "stringValue": value}}
        for key, value in values.items()
    ]


def trace(messages: list[Json], about: Json, version: str, start_ms: int, dice: random.Random) -> Json:
    """Returns a request of OTLP with a span for the run, and under it one for each turn and each call of a tool."""
    trace_id, root_id = dice.randbytes(16).hex(), dice.randbytes(8).hex()

    def span(operation: str, subject: str, start: int, end: int, values: Json) -> Json:
        return {
            "traceId": trace_id,
            "spanId": dice.randbytes(8).hex(),
            "parentSpanId": root_id,
            "name": f"{operation} {subject}",
            "startTimeUnixNano": f"{start}000000",
            "endTimeUnixNano": f"{end}000000",
            "attributes": attributes({"gen_ai.operation.name": operation, **values}),
        }

    spans, now = [], start_ms
    parts = [in_parts(message) for message in messages]

    for i, message in enumerate(messages):
        if message["role"] == "assistant":
            turn = {
                "gen_ai.request.model": "rules",
                "gen_ai.input.messages": json.dumps(parts[:i]),
                "gen_ai.output.messages": json.dumps([parts[i]]),
                "gen_ai.usage.cost": PRICE_OF_A_TURN,
            }
            spans.append(span("chat", "rules", now, now + TURN_MS, turn))
            now += TURN_MS
        elif message["role"] == "tool":
            function = messages[i - 1]["tool_calls"][0]["function"]
            call = {
                "gen_ai.tool.name": function["name"],
                "gen_ai.tool.call.id": message["tool_call_id"],
                "gen_ai.tool.call.arguments": function["arguments"],
                "gen_ai.tool.call.result": message["content"],
            }
            spans.append(span("execute_tool", function["name"], now, now + TOOL_MS, call))
            if message["content"].startswith("Error"):
                spans[-1]["status"] = {"code": 2, "message": message["content"]}
            now += TOOL_MS

    root = span("invoke_agent", "refunds", start_ms, now, about) | {"spanId": root_id, "parentSpanId": ""}
    resource = {"attributes": attributes({"service.name": "refunds", "service.version": version})}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": [root, *spans]}]}]}


def shares_of(target: Path) -> dict[str, float]:
    """Returns each folder's share of the customers."""
    if target.is_dir():
        return {target.name: 100}

    lock = json.loads(target.read_text(encoding="utf-8"))
    return {f"v{served['release']}": served["share"] for served in (lock["stable"], lock["next"]) if served}


def main() -> None:
    if len(sys.argv) != 4 or not sys.argv[2].isdigit():
        sys.exit(__doc__)

    day, count, shares = sys.argv[1], int(sys.argv[2]), shares_of(Path(sys.argv[3]))
    agents = {folder: Agent(Path(folder)) for folder in shares}
    dice = random.Random(day)
    traces, tickets = [], []

    for number in range(count):
        ticket = new_ticket(f"{day}-{number:04}", dice)
        folder = dice.choices(list(shares), weights=list(shares.values()))[0]
        shop = Shop(ticket["initial_state"])
        messages = agents[folder].work(ticket["request"], shop)

        outcome = "accepted" if shop.resolution == ticket["owed"] else "failed"
        about = {
            "task_id": ticket["task_id"],
            "user.id": ticket["user_id"],
            "outcome": outcome,
            "outcome_source": "business_system",
        }
        traces.append(trace(messages, about, folder.removeprefix("v"), MIDNIGHT_MS + number * 10_000, dice))
        tickets.append(ticket | {"got": shop.resolution, "served_by": folder})

    for name, rows in {"traces": traces, "tickets": tickets}.items():
        Path(name).mkdir(exist_ok=True)
        Path(name, f"{day}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")

    for folder, served in sorted(Counter(ticket["served_by"] for ticket in tickets).items()):
        print(f"{folder} served {served} tickets")


if __name__ == "__main__":
    main()
