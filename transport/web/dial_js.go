package web

import (
	"context"
	"errors"
	"syscall/js"
)

type dialer struct{ url, only string }

// resolve returns the dialled URL as an absolute URL object.
func (d *dialer) resolve() (js.Value, error) {
	u, err := construct("URL", d.url, js.Global().Get("location"))
	if err != nil {
		return u, err
	}
	if scheme := u.Get("protocol").String(); scheme != "http:" && scheme != "https:" {
		return u, errors.New("the URL is not http or https")
	}
	u.Set("hash", "")
	return u, nil
}

func (d *dialer) get(ctx context.Context) (status int, body string, err error) {
	u, err := d.resolve()
	if err != nil {
		return 0, "", err
	}
	if origin := js.Global().Get("origin"); origin.Truthy() {
		u.Get("searchParams").Call("set", "origin", origin)
	}
	request := js.Global().Get("AbortController").New()
	defer request.Call("abort")
	options := map[string]any{"cache": "no-store", "signal": request.Get("signal")}
	response, err := await(ctx, js.Global().Call("fetch", u, options))
	if err != nil {
		return 0, "", err
	}
	text, err := await(ctx, response.Call("text"))
	if err != nil {
		return 0, "", err
	}
	return response.Get("status").Int(), text.String(), nil
}
