package metrics

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/foretick/foretick/host"
	"github.com/foretick/foretick/internal/local"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/net/netutil"
)

const (
	readTimeout = 5 * time.Second
	// scrapeTimeout is under Prometheus's default of 10 s, so that it gets a reason.
	scrapeTimeout  = 8 * time.Second
	writeTimeout   = 10 * time.Second
	maxHeaderBytes = 16 << 10
	maxConns       = 256
	// maxScrapes bounds the CPU that scrapes take from ticks.
	maxScrapes = 4
)

// An Endpoint serves /metrics, /healthz and /readyz on a port of its own.
type Endpoint struct {
	url   string
	close func() error
}

// Listen serves the metrics and the health of h, whose Observer m is, until
// [Endpoint.Close]. An address with no host, such as ":9464", means loopback.
// There is no password, so keep the port from the public. Call Listen once.
func (m *Metrics) Listen(address string, h *host.Host) (*Endpoint, error) {
	address, err := local.Address(address)
	if err != nil {
		return nil, fmt.Errorf("metrics: give a host and a port to listen on, such as 127.0.0.1:9464: %w", err)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("metrics: %w", err)
	}
	if err := m.registry.Register(statusCollector{h}); err != nil {
		return nil, errors.Join(fmt.Errorf("metrics: Listen was called twice, or the game has taken a name of the host's: %w", err), listener.Close())
	}
	server, served := m.server(h), make(chan error, 1)
	go func() { served <- server.Serve(netutil.LimitListener(listener, maxConns)) }()
	return &Endpoint{url: "http://" + listener.Addr().String(), close: sync.OnceValue(func() error {
		err := server.Close()
		if stopped := <-served; !errors.Is(stopped, http.ErrServerClosed) {
			return fmt.Errorf("metrics: %w", stopped)
		}
		return err
	})}, nil
}

// URL returns where the endpoint listens, such as "http://127.0.0.1:9464".
func (e *Endpoint) URL() string { return e.url }

// Close stops serving. Call it after the host's Run has returned, so that the
// drain can be watched.
func (e *Endpoint) Close() error { return e.close() }

func (m *Metrics) server(h *host.Host) *http.Server {
	faults := slog.NewLogLogger(slog.Default().Handler(), slog.LevelError)
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{
		ErrorHandling: promhttp.ContinueOnError, ErrorLog: faults, // a game's faulty metric hides no other
		MaxRequestsInFlight: maxScrapes, Timeout: scrapeTimeout,
	}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, h.Status().Healthy, notRunning)
	})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		status, why := h.Status(), notRunning
		if status.Draining {
			why = "draining"
		}
		answer(w, status.Ready, why)
	})
	server := &http.Server{
		Handler: mux, ErrorLog: faults, ReadTimeout: readTimeout, WriteTimeout: writeTimeout, MaxHeaderBytes: maxHeaderBytes,
	}
	// Idle connections would fill maxConns, and keep a probe waiting.
	server.SetKeepAlivesEnabled(false)
	return server
}

const notRunning = "not running"

func answer(w http.ResponseWriter, ok bool, whyNot string) {
	if !ok {
		http.Error(w, whyNot, http.StatusServiceUnavailable)
		return
	}
	_, _ = fmt.Fprintln(w, "ok") // a prober that has gone needs no answer
}
