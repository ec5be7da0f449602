//go:build !js

package web_test

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/foretick/foretick/internal/tools/webtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// get fetches url under another Host, unless that is empty.
func get(t *testing.T, url, host, origin string) (status int, header http.Header, body string) {
	t.Helper()
	req, err := http.NewRequest(http.MethodGet, url, nil)
	webtest.Check(t, err)
	req.Host, req.Close = host, true
	if origin != "" {
		req.Header.Set("Origin", origin)
	}
	resp, err := http.DefaultClient.Do(req)
	webtest.Check(t, err)
	text, err := io.ReadAll(resp.Body)
	webtest.Check(t, errors.Join(err, resp.Body.Close()))
	return resp.StatusCode, resp.Header, string(text)
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}
