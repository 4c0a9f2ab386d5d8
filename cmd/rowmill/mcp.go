package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/internal/recall/mcpserver"
	"github.com/rowmill/rowmill/internal/visible"
)

func (a *app) mcpCommand() *cobra.Command {
	var address string

	command := &cobra.Command{
		Use:   "mcp --cases DATASET",
		Short: "Serve recall to agents, as a tool of the Model Context Protocol",
		Long: `Serve recall to agents, as a tool of the Model Context Protocol.

It speaks over standard input and output, or with --http over streamable HTTP. An address that is
not a loopback one needs a bearer token in $` + mcpserver.TokenVariable + `.

The tenant and the version of the cases are fixed as it starts. Erasures, adoptions and withdrawals
take effect while it runs. What it serves is appended to the dataset recall_log.`,
		Example: `  rowmill mcp --cases memory --tenant acme --lake /data/lake
  rowmill mcp --cases memory@3 --tenant acme --http 127.0.0.1:8765`,
		Args: takesWithFlags(0),
	}

	service := addServiceFlags(command)
	command.Flags().StringVar(&address, "http", "", "listen on this `HOST:PORT`, at the path /mcp")

	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		var endpoint *mcpserver.Endpoint

		if command.Flags().Changed("http") {
			if endpoint, err = mcpserver.Listen(address, os.Getenv(mcpserver.TokenVariable)); err != nil {
				return err
			}
			defer endpoint.Close()
		}

		return a.serveMCP(command, service, endpoint)
	}

	return command
}

// serveMCP uses standard input and output if there is no endpoint.
func (a *app) serveMCP(command *cobra.Command, flags *serviceFlags, endpoint *mcpserver.Endpoint) (err error) {
	ctx := command.Context()

	service, err := a.openService(command, flags, "mcp")
	if err != nil {
		return err
	}

	defer func() { err = errors.Join(err, service.Close(ctx)) }()

	server, err := mcpserver.New(service, flags.run, flags.Warn)
	if err != nil {
		return err
	}

	if endpoint == nil {
		fmt.Fprintf(a.stderr, "Serving %s on standard input and output\n", visible.Text(service.Describe()))

		return server.ServeStream(ctx, os.Stdin, a.stdout)
	}

	fmt.Fprintf(a.stderr, "Serving %s at %s\n", visible.Text(service.Describe()), endpoint.URL())

	return server.Serve(ctx, endpoint)
}
