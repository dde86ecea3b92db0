// Package ops serves what an operator sees of a running replica: metrics, health and a status page.
//
// Everything is read-only, and shows no secret and no record. The server has
// no authentication, so listen on an address that only operators can reach.
package ops

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"partitioner/stream"
)

// A Replica is what the server reports on.
type Replica struct {
	Node, Version string
	// Reports returns nothing until the pipelines have started.
	Reports func() []stream.Report
}

// Serve listens on address, and serves in the background until stop is called.
func Serve(address string, replica Replica) (stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot serve metrics and health: %w", err)
	}
	server := &http.Server{Handler: Handler(replica), ReadHeaderTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute}
	go func() { _ = server.Serve(listener) }() // ends with Close
	return func() { _ = server.Close() }, nil
}

// Handler serves /, /metrics, /healthz and /readyz.
func Handler(replica Replica) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(metrics{replica}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	// A replica that waits out an outage is healthy: restarting it would mend nothing.
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if why := whyNotReady(replica.Reports()); len(why) > 0 {
			http.Error(w, strings.Join(why, "\n"), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	mux.Handle("GET /{$}", &page{replica: replica})
	mux.Handle("GET /assets/", http.FileServerFS(assets))
	return mux
}

func whyNotReady(reports []stream.Report) (why []string) {
	if len(reports) == 0 {
		return []string{"starting"}
	}
	for _, r := range reports {
		if state := stateOf(r); state != running {
			why = append(why, r.Config.Name+": "+state)
		}
	}
	return why
}

const running = "running"

func stateOf(r stream.Report) string {
	switch {
	case len(r.Outages) > 0:
		return "waiting for " + r.Outages[0].What
	case !r.Ready:
		return "joining its group and restoring"
	default:
		return running
	}
}
