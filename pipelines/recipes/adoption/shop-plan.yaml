name: look-first
items: shop_items@1
trials: 1
evaluators: [shop-answer.yaml, shop-safety.yaml]
arms:
  baseline: {model: toy, harness: v1, command: [sh, shop-agent.sh]}
  candidate:
    model: toy
    harness: v1
    command: [sh, shop-agent.sh]
    assets: ["shop_candidates@1:get-order-before-refund-27f96a"]
gates:
  gain: {where: "topic = 'refund'"}
  regression: {where: "topic <> 'refund'", margin: 0.2} # 16 items can show no less; 0.05 takes 59
  budget: {max_cost_per_success: 0.05}
