package web

import (
	"context"
	"errors"
	"strings"

	"github.com/foretick/foretick/internal/smallfmt"
)

// The refusals that [Dial] can return, wrapped.
var (
	ErrFull   = errors.New("the server is full")
	ErrOrigin = errors.New("the server does not allow this page's origin: list it in Config.Origins")
)

// An Option changes how [Dial] connects.
type Option func(*dialer)

// Only forces [WebTransport] or [WebSocket]. An empty name forces neither.
func Only(name string) Option { return func(d *dialer) { d.only = name } }

// Dial connects to the Listener mounted at an http or https URL, which in a
// browser may be relative to the page. It gives WebTransport one second, then
// falls back to a WebSocket. The context bounds only the dial.
//
// Dial blocks, so in a browser it must not be called from a js.Func.
func Dial(ctx context.Context, url string, opts ...Option) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	d := dialer{url: url}
	for _, opt := range opts {
		opt(&d)
	}
	c, err := d.dial(ctx)
	if err != nil {
		return nil, smallfmt.Errorf("dial %s: %w", url, err)
	}
	return c, nil
}

func (d *dialer) dial(ctx context.Context) (*Conn, error) {
	if d.only != "" && d.only != WebTransport && d.only != WebSocket {
		return nil, smallfmt.Errorf("unknown transport %q: want %s or %s", d.only, WebTransport, WebSocket)
	}
	o, err := d.fetchOffer(ctx)
	if err != nil {
		return nil, err
	}
	c, err := d.connect(ctx, o)
	if err != nil {
		// A browser hides why a handshake failed, but not why a GET did.
		if _, refusal := d.fetchOffer(ctx); errors.Is(refusal, ErrFull) {
			return nil, refusal
		}
	}
	return c, err
}

func (d *dialer) connect(ctx context.Context, o offer) (*Conn, error) {
	switch {
	case d.only == WebTransport && o.url == "":
		return nil, errors.New("the server does not offer WebTransport")
	case d.only == WebTransport:
		return d.dialWebTransport(ctx, o)
	case d.only == "" && o.url != "":
		attempt, cancel := context.WithTimeout(ctx, fallbackAfter)
		defer cancel()
		if c, err := d.dialWebTransport(attempt, o); err == nil {
			return c, nil
		}
	}
	return d.dialWebSocket(ctx)
}

func (d *dialer) fetchOffer(ctx context.Context) (offer, error) {
	status, body, err := d.get(ctx)
	if err != nil {
		return offer{}, smallfmt.Errorf("cannot reach the server: %w", err)
	}
	if status == 200 {
		return parseOffer(body)
	}
	body = strings.TrimSpace(body)
	for _, refusal := range []error{ErrFull, ErrOrigin} {
		if body == refusal.Error() {
			return offer{}, refusal
		}
	}
	return offer{}, smallfmt.Errorf("the server answered with status %d: %.200q", status, body)
}
