// Package demo serves an example game to browsers, inside a page that all the
// examples share: network controls, live figures and a graph.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/host"
	"github.com/foretick/foretick/transport/udp"
	"github.com/foretick/foretick/transport/web"
)

// A Demo is what one game adds to the shared page.
type Demo struct {
	Title, Tagline string
	// Dir is a folder of this module, with slashes. It holds the wasm's main
	// package and main.js, and is served as it is.
	Dir      string
	Packages []Package
}

// A Server is a demo that is listening.
type Server struct {
	URL        string // of the page
	UDPAddress string // for native clients

	ledger  *ledger
	handler http.Handler
	tcp     net.Listener
	udp     *udp.Listener
	web     *web.Listener
}

// Listen listens at a "host:port", and on free UDP ports of that host. Then it
// builds the wasm and installs the packages, saying so on log.
func (d *Demo) Listen(ctx context.Context, address string, log io.Writer) (*Server, error) {
	s := &Server{ledger: newLedger()}
	err := s.listen(address)
	if err == nil {
		s.handler, err = d.site(ctx, s.web, s.ledger, log)
	}
	if err != nil {
		s.abandon()
		return nil, err
	}
	return s, nil
}

func (s *Server) listen(address string) error {
	name, port, err := net.SplitHostPort(address)
	if err != nil {
		return fmt.Errorf("give a host and a port to listen on, such as 127.0.0.1:8080: %w", err)
	}
	if name == "" {
		name = "127.0.0.1"
	}
	if s.tcp, err = net.Listen("tcp", net.JoinHostPort(name, port)); err != nil {
		return err
	}
	anyPort := net.JoinHostPort(name, "0")
	if s.udp, err = udp.Listen(anyPort, udp.Config{}); err != nil {
		return err
	}
	if s.web, err = web.Listen(web.Config{UDPAddr: anyPort}); err != nil {
		return err
	}
	bound := *s.tcp.Addr().(*net.TCPAddr)
	if bound.IP.IsUnspecified() {
		bound.IP = net.IPv4(127, 0, 0, 1)
	}
	s.URL, s.UDPAddress = "http://"+bound.String()+"/", s.udp.Address()
	return nil
}

// abandon closes whatever listen has opened.
func (s *Server) abandon() {
	if s.tcp != nil {
		_ = s.tcp.Close()
	}
	if s.udp != nil {
		_ = s.udp.Close()
	}
	if s.web != nil {
		_ = s.web.Close()
	}
}

// Run runs a room until ctx ends. Then it waits a little for the open pages to
// send their last counts, and closes the server.
func (s *Server) Run(ctx context.Context, newRoom func() *foretick.Server) (Summary, error) {
	server := &http.Server{Handler: s.handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	served := make(chan error, 1)
	go func() { served <- server.Serve(s.tcp) }()
	err := host.Run(ctx, func() *foretick.Server { return s.ledger.watch(newRoom()) }, s.udp, s.web)
	summary := s.ledger.close()
	err = errors.Join(err, server.Close())
	if serveErr := <-served; !errors.Is(serveErr, http.ErrServerClosed) {
		err = errors.Join(err, serveErr)
	}
	return summary, err
}
