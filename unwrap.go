package foretick

import (
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/session"
	"github.com/foretick/foretick/internal/unwrap"
)

func (g *Game[I]) game() *rules.Game { return g.rules }

func (srv *Server) unwrap() any { return srv.core }

func init() {
	unwrap.Game = func(game any) *rules.Game { return game.(interface{ game() *rules.Game }).game() }
	unwrap.Client = func(client any) *session.Client { return client.(AnyClient).client() }
	unwrap.ServerCore = func(server any) any { return server.(interface{ unwrap() any }).unwrap() }
}
