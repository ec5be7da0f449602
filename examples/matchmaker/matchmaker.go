package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/foretick/foretick/host/agones"
)

const (
	longestMatch = time.Hour
	maxRequest   = 64 << 10 // bytes
)

type matchmaker struct {
	key       ed25519.PrivateKey
	allocator agones.Allocator
	matches   sync.Map // room name to match; a real backend has a database
}

type match struct {
	server  agones.Server
	players []string
}

// A reply has a pass for each player.
type reply struct {
	Room   string                 `json:"room"`
	Passes map[string]agones.Pass `json:"passes"`
}

// routes serves two calls, each with a body such as {"players": ["ann", "bob"]}.
func (m *matchmaker) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /matches", withPlayers(m.start))
	mux.Handle("POST /matches/{room}/passes", withPlayers(m.rejoin))
	return mux
}

func withPlayers(serve func(http.ResponseWriter, *http.Request, []string)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Players []string }
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequest)).Decode(&body); err != nil || len(body.Players) == 0 {
			http.Error(w, `the body must be like {"players": ["ann", "bob"]}, and under 64 KiB`, http.StatusBadRequest)
			return
		}
		serve(w, r, body.Players)
	}
}

// start places a new match.
func (m *matchmaker) start(w http.ResponseWriter, r *http.Request, players []string) {
	room := rand.Text()
	server, err := m.allocator.Allocate(r.Context(), room)
	if errors.Is(err, agones.ErrNoServer) {
		http.Error(w, "every server is full; try again shortly", http.StatusServiceUnavailable)
		return
	}
	if err != nil {
		slog.Error("no allocation", "error", err)
		http.Error(w, "the allocator failed", http.StatusBadGateway)
		return
	}
	m.matches.Store(room, match{server, players})
	time.AfterFunc(longestMatch, func() { m.matches.Delete(room) })
	m.givePasses(w, server, room, players)
}

// rejoin gives fresh passes to players of a match, as after a page's reload.
func (m *matchmaker) rejoin(w http.ResponseWriter, r *http.Request, players []string) {
	room := r.PathValue("room")
	stored, _ := m.matches.Load(room)
	found, _ := stored.(match)
	for _, player := range players {
		if !slices.Contains(found.players, player) {
			http.Error(w, "no such match has that player", http.StatusNotFound)
			return
		}
	}
	m.givePasses(w, found.server, room, players)
}

func (m *matchmaker) givePasses(w http.ResponseWriter, server agones.Server, room string, players []string) {
	answer := reply{room, map[string]agones.Pass{}}
	for _, player := range players {
		pass, err := server.Pass(m.key, player, room)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		answer.Passes[player] = pass
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	_ = json.NewEncoder(w).Encode(answer) // the caller may have gone
}
