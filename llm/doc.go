// Package llm is what a module says to a language model, and what it hears back.
//
// A module gets a [Model] from its planner, by the name of a role in the spec's `models`. Behind it the engine keeps to
// the role's limits and budgets, retries what may pass, stores each usable answer, and counts what is spent.
//
// Only the engine implements [Model], and a later release may add methods to it. The structs may gain fields, so fill
// them by name.
package llm
