//go:build !js

package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/foretick/foretick/internal/tools/webtest"
	"github.com/foretick/foretick/transport/web"
)

func TestOriginsOverHTTP(t *testing.T) {
	s := webtest.Serve(t, web.Config{Origins: []string{"https://Portal.test:443", "http://listed.test"}})
	for _, tc := range []struct {
		name, host, origin string
		allowed            bool
	}{
		{"no page", "", "", true},
		{"own page", "", s.HTTP.URL, true},
		{"own page by name", "localhost:8080", "http://localhost:8080", true},
		{"own page behind a TLS proxy", "game.test", "https://game.test", true},
		{"listed", "", "https://portal.test", true},
		{"listed name on loopback", "listed.test", "http://listed.test", true},
		{"another site", "", "https://other.test", false},
		{"another port", "localhost:8080", "http://localhost:8081", false},
		{"another scheme", "", "http://portal.test", false},
		{"sandboxed page", "", "null", false},
		{"DNS rebinding", "other.test:8080", "http://other.test:8080", false},
	} {
		byHeader, _, _ := get(t, s.URL, tc.host, tc.origin)
		byQuery, _, _ := get(t, s.URL+"?origin="+url.QueryEscape(tc.origin), tc.host, "")
		_, upgrade := rawSocket(t, s.URL, tc.host, tc.origin)
		for _, status := range []int{byHeader, byQuery, upgrade} {
			if tc.allowed && status > http.StatusOK || !tc.allowed && status != http.StatusForbidden {
				t.Errorf("%s: got statuses %d, %d and %d", tc.name, byHeader, byQuery, upgrade)
			}
		}
	}
}

func TestOriginsOverWebTransport(t *testing.T) {
	s := webtest.Serve(t, web.Config{Origins: []string{"https://portal.test"}})
	bare, ticketed := offeredURL(t, s, ""), offeredURL(t, s, s.HTTP.URL)
	for _, tc := range []struct {
		name, url, origin string
		want              int
	}{
		{"no page", bare, "", http.StatusOK},
		{"listed", bare, "https://portal.test", http.StatusOK},
		{"own page", ticketed, s.HTTP.URL, http.StatusOK},
		{"no ticket", bare, s.HTTP.URL, http.StatusForbidden},
		{"another port", ticketed, "http://127.0.0.1:1", http.StatusForbidden},
		{"another site", ticketed, "https://other.test", http.StatusForbidden},
	} {
		if _, got := rawSession(t, tc.url, tc.origin); got != tc.want {
			t.Errorf("%s: got status %d, want %d", tc.name, got, tc.want)
		}
	}
}

func TestTicketFromAForgedHostIsRefused(t *testing.T) {
	s := webtest.Serve(t, web.Config{WebTransportURL: "https://game.test"})
	_, _, body := get(t, s.URL, "other.test", "https://other.test")
	_, ticket, ok := strings.Cut(strings.Split(body, "\n")[1], "?")
	if !ok {
		t.Fatalf("no ticket in %q", body)
	}
	_, status := rawSession(t, "https://"+s.UDPAddr().String()+"/?"+ticket, "https://other.test")
	if status != http.StatusForbidden {
		t.Errorf("got status %d", status)
	}
}

func TestOffer(t *testing.T) {
	s := webtest.Serve(t, web.Config{})
	_, header, body := get(t, s.URL, "", "")
	if header.Get("Cache-Control") != "no-store" || strings.Count(body, "\nsha-256 ") != 2 ||
		!strings.Contains(body, s.UDPAddr().String()) || !s.UDPAddr().IP.IsLoopback() {
		t.Errorf("got %v and %q", header, body)
	}
	if _, _, body := get(t, s.URL, "game.test", ""); body != "foretick-web 1\n" {
		t.Errorf("a remote client is offered a loopback port: %q", body)
	}
}
