"""The official Python SDK of MCP calls `rowmill mcp`. It checks each result against the schema."""

import asyncio
import contextlib
import json
import subprocess

import pytest
from mcp import Client, StdioServerParameters

SERVE = ["mcp", "--cases", "shop_memory"]
TASK = {"task": "Refund what I paid for the goods that came broken in order 99."}


@pytest.fixture
def shop(mill):
    """The lake of the recipe `adoption`, and the id of a skill that has its four proofs."""
    mill.call("init", "adoption")
    subprocess.run(["sh", "shop-week.sh"], cwd=mill.home, check=True)
    mill.call("run", "adoption.yaml")
    mill.call("dataset", "freeze", "shop_items")
    mill.call("experiment", "register", "shop-plan.yaml")
    mill.call("experiment", "run", "look-first")
    mill.call("experiment", "judge", "look-first")

    (skill,) = mill.sql("SELECT asset_id FROM shop_candidates WHERE kind = 'skill'")
    return skill["asset_id"]


@contextlib.contextmanager
def stdio(mill):
    yield StdioServerParameters(command=str(mill.binary), args=[*SERVE, "--lake", str(mill.home / "lake")])


@contextlib.contextmanager
def http(mill):
    command = [mill.binary, *SERVE, "--http", "127.0.0.1:0"]
    with subprocess.Popen(command, env=mill.env, stderr=subprocess.PIPE, encoding="utf-8") as server:
        try:
            yield server.stderr.readline().split(" at ")[1].strip()
        finally:
            server.terminate()
    assert server.returncode == 0


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("transport", [stdio, http])
def test_an_agent_recalls_and_sees_a_withdrawal(mill, shop, transport, mode):
    replies = []

    async def playbooks(client):
        result = await client.call_tool("recall", TASK, meta={"rowmill/task_run_id": "run-1"})
        assert not result.is_error, result
        assert json.loads(result.content[0].text) == result.structured_content

        replies.append(result.structured_content)
        return [playbook["asset_id"] for playbook in replies[-1]["playbooks"]]

    async def converse(server):
        async with Client(server, mode=mode) as client:
            (tool,) = (await client.list_tools()).tools
            assert (tool.name, tool.annotations.read_only_hint) == ("recall", True)
            assert "preferred_path" in tool.output_schema["required"]

            assert await playbooks(client) == []
            mill.call("asset", "adopt", shop, "--approver", "support-lead")
            assert await playbooks(client) == [shop]
            mill.call("asset", "withdraw", shop, "--note", "the rules have changed")
            assert await playbooks(client) == []

            assert (await client.call_tool("recall", {**TASK, "tenant": "another"})).is_error

    with transport(mill) as server:
        asyncio.run(converse(server))

    assert replies[0]["preferred_path"] == ["get_order", "refund"]

    served = "SELECT request_id, len(assets) AS assets FROM recall_log WHERE task_run_sha256 = sha256('run-1')"
    assert mill.sql(f"{served} ORDER BY served_at") == [
        {"request_id": reply["request_id"], "assets": count} for reply, count in zip(replies, [0, 1, 0], strict=True)
    ]
    assert mill.sql("SELECT failure FROM recall_log WHERE failure IS NOT NULL") == [{"failure": "bad_request"}]
