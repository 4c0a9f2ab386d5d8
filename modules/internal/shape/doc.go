// Package shape holds the modules that pick rows and columns, and compute new ones, with SQL.
package shape
