package bridge

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"syscall/js"
	"time"
	"unsafe"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/bridge/internal/interop"
	core "github.com/foretick/foretick/internal/client"
	"github.com/foretick/foretick/internal/inspect"
	"github.com/foretick/foretick/transport"
	"github.com/foretick/foretick/transport/web"
)

// An Option adds Go code of the game's own to each of a page's clients.
type Option[I any] func(*exporter[I])

// WithPilot gives each client a pilot, which plays the frames for which the
// page passes no input. Each page draws its seat at random, from 0 to 999.
func WithPilot[I any, P ~func(*foretick.Client[I], time.Duration) I](newPilot func(seat int) P) Option[I] {
	return func(e *exporter[I]) {
		e.newPilot = func() func(*foretick.Client[I], time.Duration) I { return newPilot(rand.IntN(1000)) }
	}
}

// WithExtras calls f for each client, before its first frame. It may set the
// client's options and handlers. What it returns goes through js.ValueOf, and
// the page has it as client.extras.
func WithExtras[I any](f func(*foretick.Client[I]) any) Option[I] {
	return func(e *exporter[I]) { e.extras = f }
}

type exporter[I any] struct {
	game     *foretick.Game[I]
	newPilot func() func(*foretick.Client[I], time.Duration) I
	extras   func(*foretick.Client[I]) any
}

// Export hands a game to the bridge.js that has loaded this wasm. It never returns.
func Export[I any](game *foretick.Game[I], options ...Option[I]) {
	e := &exporter[I]{game: game}
	for _, option := range options {
		option(e)
	}
	if err := interop.Check(inspect.Game(game)); err != nil {
		panic("foretick: " + err.Error())
	}
	ready := js.Global().Get(os.Getenv("FORETICK_READY"))
	if !ready.Truthy() {
		panic("foretick: this wasm is for connect in bridge.js to load")
	}
	ready.Invoke(interop.Describe(inspect.Game(game)), js.FuncOf(func(_ js.Value, args []js.Value) any {
		go e.dial(args[0], args[1], args[2])
		return nil
	}))
	select {}
}

func (e *exporter[I]) dial(request, resolve, reject js.Value) {
	h := &handle{object: js.ValueOf(map[string]any{})}
	onPacket := request.Get("onPacket")
	dial := func(ctx context.Context) (transport.Conn, error) {
		conn, err := web.Dial(ctx, request.Get("url").String(), web.Only(request.Get("transport").String()))
		if err != nil {
			return nil, err
		}
		conn.OnPacket(func() { onPacket.Invoke() })
		h.object.Set("transport", conn.Transport())
		return conn, nil
	}
	conn, err := dial(context.Background())
	if err != nil {
		reject.Invoke(err.Error())
		return
	}
	wrap := func(conn transport.Conn) transport.Conn { return conn }
	if request.Get("simulated").Bool() {
		wrap = simulate(h)
	}
	client := e.game.NewClient(wrap(conn))
	client.SetRedial(func() transport.Conn { return wrap(transport.Dialing(dial)) })
	useStore(&inspect.Client(client).Loading, request.Get("levels"))
	e.bindClient(h, client)
	resolve.Invoke(h.object)
}

// useStore has the client of a game with a level keep its levels in the page's store.
func useStore(loading *core.Loading, store js.Value) {
	if loader, ok := loading.Loader.(interface{ UseStore(*core.Loading, js.Value) }); ok {
		loader.UseStore(loading, store)
	}
}

// bindClient adds the methods that drive client to the page's handle.
func (e *exporter[I]) bindClient(h *handle, client *foretick.Client[I]) {
	var pilot func(*foretick.Client[I], time.Duration) I
	if e.newPilot != nil {
		pilot = e.newPilot()
	}
	if e.extras != nil {
		h.object.Set("extras", e.extras(client))
	}
	port := interop.NewPort(client, pilot)
	h.object.Set("inbox", address(port.Inbox))
	h.add("frame", func([]js.Value) any { return address(port.Frame()) })
	h.add("send", func(args []js.Value) any { return errorText(port.Send(args[0].Int())) })
	h.add("joinWith", func(args []js.Value) any { return errorText(port.JoinWith(args[0].Int())) })
	h.add("ask", func(args []js.Value) any {
		if err := client.SetTicket(args[0].String()); err != nil {
			return err.Error()
		}
		return errorText(client.SetRoom(args[1].String()))
	})
	h.add("close", func([]js.Value) any {
		client.Close()
		return client.Err() != nil
	})
	h.add("finish", func([]js.Value) any {
		h.release()
		return closeInfo(client.Err(), client.Delivery())
	})
}

// A handle is a JavaScript object whose methods are Go functions.
type handle struct {
	object  js.Value
	methods []js.Func
}

func (h *handle) add(name string, method func(args []js.Value) any) {
	f := js.FuncOf(func(_ js.Value, args []js.Value) any { return method(args) })
	h.methods = append(h.methods, f)
	h.object.Set(name, f)
}

func (h *handle) release() {
	for _, f := range h.methods {
		f.Release()
	}
}

// address returns where bytes lie in wasm memory. Go never moves them.
func address(b []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(b))) }

// errorText returns an error's text, for the page to throw, or "".
func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func closeInfo(err error, delivery foretick.Delivery) map[string]any {
	cause, reason := "lost", err.Error()
	closed, byServer := errors.AsType[*transport.ClosedError](err)
	switch {
	case byServer:
		cause, reason = "server", closed.Reason
	case errors.Is(err, foretick.ErrTimeout):
		cause = "timeout"
	case errors.Is(err, foretick.ErrMismatch):
		cause = "mismatch"
	}
	return map[string]any{"cause": cause, "reason": reason, "delivered": delivery == foretick.Delivered}
}
