package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/host"
	"github.com/foretick/foretick/transport"
	"github.com/foretick/foretick/transport/udp"
)

type serveCommand struct {
	gameArgument
	Listen string `default:"127.0.0.1:0" placeholder:"ADDR" help:"The host and UDP port to listen on."`
}

func (cmd *serveCommand) Run(ctx context.Context, c console) error {
	listener, err := udp.Listen(cmd.Listen, udp.Config{})
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintln(c.out, listener.Address()); err != nil {
		return errors.Join(err, listener.Close())
	}
	return host.Run(ctx, cmd.example().newRoom, listener)
}

type botsCommand struct {
	Address string  `arg:"" help:"What serve printed."`
	Players int     `default:"1" help:"Number of bots. The report is of the first."`
	Seconds float64 `default:"10" help:"How long to play for; 0 plays until interrupted."`
	output
}

func (cmd *botsCommand) Validate() error {
	return errors.Join(within("players", cmd.Players, 1, udp.DefaultMaxConns), within("seconds", cmd.Seconds, 0, (365*24*time.Hour).Seconds()))
}

// Run plays whichever example the server has.
func (cmd *botsCommand) Run(ctx context.Context, c console) error {
	dial := func(ctx context.Context) (transport.Conn, error) { return udp.Dial(ctx, cmd.Address) }
	var mismatches []error
	for _, e := range examples {
		reports, err := e.bots(ctx, dial, cmd.Players, seconds(cmd.Seconds))
		if err == nil {
			return cmd.print(c, reports[0])
		}
		if !errors.Is(err, foretick.ErrMismatch) {
			return err
		}
		mismatches = append(mismatches, fmt.Errorf("as %s: %w", e.name, err))
	}
	return errors.Join(mismatches...)
}
