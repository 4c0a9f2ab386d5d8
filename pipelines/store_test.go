package pipelines

import "github.com/rowmill/rowmill/internal/lake"

// On returns the config with its lake in a store.
func (c Config) On(store lake.Store) Config {
	c.store = store

	return c
}
