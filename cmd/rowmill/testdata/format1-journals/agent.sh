printf '{"output": "%s", "cost": 1}' "$1"
