// Package unwrap lets this module's other packages reach the core behind the
// root package's types, which that package does not export. It sets these
// functions as it starts.
package unwrap

import (
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/session"
)

var (
	// Game takes a *foretick.Game of any input.
	Game func(game any) *rules.Game
	// Client takes a *foretick.Client of any input.
	Client func(client any) *session.Client
	// ServerCore serves Server. It names no type of the server's, which would add
	// 20 kB to a browser's download.
	ServerCore func(server any) any
)

// Server takes a *foretick.Server.
func Server(server any) *session.Server { return ServerCore(server).(*session.Server) }
