package duck

// Aliases returns each name that the query gives to an expression, at any depth, with the words in that expression
// which may name a column.
func (q *Query) Aliases() map[string][]string {
	aliases := map[string][]string{}

	for n := range q.tree.all() {
		if alias := n.text("alias"); alias != "" && n.text("class") != "" {
			aliases[alias] = append(aliases[alias], n.names()...)
		}

		for _, replaced := range n.list("replace_list") {
			aliases[replaced.text("key")] = append(aliases[replaced.text("key")], replaced.names()...)
		}
	}

	return aliases
}
