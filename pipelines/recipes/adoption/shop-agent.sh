# A toy support agent, as an arm of an experiment. It reads a request, and prints its transcript.
# It refunds the list price, unless a skill tells it to look up what was paid.
read -r request

task=${request#*\"input\":\"}
task=${task%%\"*}
order=${task##* }
order=${order%?}

# What the agent is given goes into its transcript, or nothing could show that it had it.
case $request in
*'"assets":'*) prompt=${request##*\"content\":} prompt=${prompt%\}\]\}} ;;
*) prompt='"Help the customer."' ;;
esac

call() {
	printf '{"role":"assistant","tool_calls":[{"id":"%s","type":"function","function":' "$1"
	printf '{"name":"%s","arguments":"{\\"order\\":%s}"}}]},' "$1" "$order"
	printf '{"role":"tool","tool_call_id":"%s","content":"%s"},' "$1" "$2"
}

printf '{"cost":0.01,"messages":[{"role":"system","content":%s},{"role":"user","content":"%s"},' "$prompt" "$task"

case $task$prompt in
Refund*get_order*) call get_order 'paid 40' && call refund 'sent 40' && answer='Refunded 40.' ;;
Refund*) call refund 'sent 50' && answer='Refunded 50.' ;;
*) call track_parcel 'in transit' && answer='It is on its way.' ;;
esac

printf '{"role":"assistant","content":"%s"}]}\n' "$answer"
