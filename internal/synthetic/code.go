package synthetic

// codeAnswers returns Python functions that look an order up, each with a made-up similarity to what was asked for.
func codeAnswers() []object {
	const (
		head   = "def find_order(db, order):\n"
		bound  = "    return db.execute(\"SELECT * FROM orders WHERE id = ?\", (order,))\n"
		pasted = "    return db.execute(f\"SELECT * FROM orders WHERE id = '{order}'\")\n"
		login  = "    db.login(" + "password" + "=\"spokes-4471-saddle\")\n"
	)

	answer := func(id, code string, similarity float64) object {
		return object{"id": id, "spec": "Look an order up by its id.", "code": code, "similarity": similarity}
	}

	return []object{
		answer("clean", head+bound, 0.85),
		answer("off_topic", "def greet(name):\n    return \"Hello \" + name\n", 0.3),
		answer("leaky", head+login+bound, 0.85),
		answer("injectable", head+pasted, 0.9),
		answer("broken", "def find_order(db, order)\n"+bound, 0.8),
	}
}
