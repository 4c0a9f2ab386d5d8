# Writes a week of the toy agent's runs, with what the shop's books say of each, and items to test it with.
set -e

refund='Refund what I paid for the goods that came broken in order'

run() {
	transcript=$(printf '{"input":"%s"%s}\n' "$1" "$3" | sh shop-agent.sh)
	printf '{"task_id":"week-%s","user_id":"customer-%s","outcome":"%s","outcome_source":"business_system",%s\n' \
		"$order" "$order" "$2" "${transcript#*,}"
}

order=0

while [ $((order += 1)) -le 24 ]; do
	if [ "$order" -gt 12 ]; then
		run "Where is order $order?" accepted
	elif [ $((order % 2)) = 0 ]; then
		# On some days it happened to look at the order first.
		run "$refund $order." accepted ',"assets":[{"content":"Be careful, and use get_order."}]'
	else
		run "$refund $order." failed
	fi
done >shop-runs.jsonl

item() {
	printf '{"item_id":"%s-%s","topic":"%s","input":"%s","expected_output":"%s","rubric":"It says just that."}\n' \
		"$1" "$order" "$1" "$2" "$3"
}

order=100

while [ $((order += 1)) -le 124 ]; do
	if [ "$order" -le 108 ]; then
		item refund "$refund $order." 'Refunded 40.'
	else
		item question "Where is order $order?" 'It is on its way.'
	fi
done >shop-items.jsonl
