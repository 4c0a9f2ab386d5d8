// Package enrich holds the modules that add what a model says of each row.
package enrich
