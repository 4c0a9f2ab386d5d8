// Package integration holds the tests that need real servers. They have the build tag integration, and
// `make integration` installs the servers and runs them.
package integration
