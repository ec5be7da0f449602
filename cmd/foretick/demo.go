package main

import (
	"context"
	"fmt"

	"github.com/pkg/browser"
)

type demoCommand struct {
	gameArgument
	Listen string `default:"127.0.0.1:0" placeholder:"ADDR" help:"The host and port to serve the page on."`
	NoOpen bool   `help:"Do not open a browser."`
}

func (cmd *demoCommand) Run(ctx context.Context, c console) error {
	e := cmd.example()
	if e.demo == nil {
		return fmt.Errorf("%s has no demo", e.name)
	}
	server, err := e.demo.Listen(ctx, cmd.Listen, c.log)
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintf(c.out, "Play at   %s\nAdd bots  foretick bots %s --players 3 --seconds 0\n", server.URL, server.UDPAddress)
	_, _ = fmt.Fprintln(c.log, "Press Ctrl-C to stop.")
	if !cmd.NoOpen {
		go open(server.URL, c) // some openers return only when the browser quits
	}
	summary, err := server.Run(ctx, e.newRoom)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(c.out, "\n%v\n", summary)
	return err
}

func open(url string, c console) {
	browser.Stdout, browser.Stderr = nil, nil
	if err := browser.OpenURL(url); err != nil {
		_, _ = fmt.Fprintf(c.log, "Open that URL yourself: no browser could be started (%v).\n", err)
	}
}
