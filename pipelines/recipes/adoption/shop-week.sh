# Writes a week of the toy agent's runs, with what the shop's books say of each, and items to test it with.
set -e

for order in 1 2 3 4 5 6 7 8 9 10 11 12; do
	# On some days it happened to look at the order first.
	if [ $((order % 2)) = 0 ]; then
		outcome=accepted hint=',"assets":[{"content":"Be careful, and use get_order."}]'
	else
		outcome=failed hint=
	fi

	run=$(printf '{"input":"Refund order %s."%s}\n' "$order" "$hint" | sh shop-agent.sh)
	printf '{"task_id":"week-%s","user_id":"customer-%s","outcome":"%s","outcome_source":"business_system",%s\n' \
		"$order" "$order" "$outcome" "${run#\{}"
done >shop-runs.jsonl

item() {
	printf '{"item_id":"%s-%s","topic":"%s","input":"%s","expected_output":"%s","rubric":"It says just that."}\n' \
		"$1" "$order" "$1" "$2" "$3"
}

order=100

while [ $((order += 1)) -le 124 ]; do
	if [ "$order" -le 108 ]; then
		item refund "Refund order $order." 'Refunded 40.'
	else
		item question "Where is order $order?" 'It is on its way.'
	fi
done >shop-items.jsonl
