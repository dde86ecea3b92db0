package harness

import (
	"context"
	encoding "encoding/binary"
	"errors"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// A Verdict is what a Proxy does with a request.
type Verdict int

// The verdicts.
const (
	Pass      Verdict = iota
	CutBefore         // closes the connection in place of forwarding the request
	CutAfter          // lets the broker act on the request, and closes the connection in place of answering
)

// A Proxy stands between replicas and every broker, so that a test can strike at an exact request.
type Proxy struct {
	kafka *Kafka
	judge atomic.Pointer[func(kmsg.Key) Verdict]

	mutex sync.Mutex
	ports map[string]int32 // by broker address
}

// Proxy starts a proxy that passes everything.
func (k *Kafka) Proxy() *Proxy { return &Proxy{kafka: k, ports: map[string]int32{}} }

// Start starts partitioner with ${env:BROKERS} set to the proxy.
func (p *Proxy) Start(args ...string) *Process {
	p.kafka.t.Helper()
	return Start(p.kafka.t, p.Env(), Binary(p.kafka.t), args...)
}

// Env is Kafka.Env with BROKERS set to the proxy.
func (p *Proxy) Env() []string {
	var seeds []string
	for _, address := range p.kafka.Brokers {
		seeds = append(seeds, Loopback(int(p.portFor(address))))
	}
	return append(slices.Clone(p.kafka.Env), "BROKERS="+strings.Join(seeds, ","))
}

// Judge has judge decide on every request from now on, or none if it is nil. It may block, and is called concurrently.
func (p *Proxy) Judge(judge func(kmsg.Key) Verdict) { p.judge.Store(&judge) }

// At runs strike just before the next request with the given key would reach its broker, and returns after it.
func (p *Proxy) At(key kmsg.Key, strike func() Verdict) {
	p.kafka.t.Helper()
	var taken, done atomic.Bool
	p.Judge(func(got kmsg.Key) Verdict {
		if got != key || !taken.CompareAndSwap(false, true) {
			return Pass
		}
		defer done.Store(true)
		return strike()
	})
	Eventually(p.kafka.t, Patience, func() error {
		if !done.Load() {
			return errors.New("no " + key.Name() + " request came")
		}
		return nil
	})
}

func (p *Proxy) portFor(broker string) int32 {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if port, open := p.ports[broker]; open {
		return port
	}
	listener, err := net.Listen("tcp", Loopback(0))
	if err != nil {
		p.kafka.t.Error(err)
		return 0
	}
	context.AfterFunc(p.kafka.t.Context(), func() { _ = listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go p.serve(client, broker)
		}
	}()
	p.ports[broker] = int32(listener.Addr().(*net.TCPAddr).Port)
	return p.ports[broker]
}

// serve relays one request at a time, which is how a broker serves a connection too.
func (p *Proxy) serve(client net.Conn, address string) {
	defer client.Close()
	broker, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer broker.Close()
	for {
		request, err := readFrame(client)
		if err != nil {
			return
		}
		key, version := kmsg.Key(encoding.BigEndian.Uint16(request)), int16(encoding.BigEndian.Uint16(request[2:]))
		verdict := Pass
		if judge := p.judge.Load(); judge != nil && *judge != nil {
			verdict = (*judge)(key)
		}
		if verdict == CutBefore || writeFrame(broker, request) != nil {
			return
		}
		response, err := readFrame(broker)
		if err != nil || verdict == CutAfter || writeFrame(client, p.redirect(key, version, response)) != nil {
			return
		}
	}
}

// redirect puts the proxy's ports in the answers that name brokers.
func (p *Proxy) redirect(key kmsg.Key, version int16, frame []byte) []byte {
	if key != kmsg.Metadata && key != kmsg.FindCoordinator {
		return frame
	}
	response := key.Response()
	response.SetVersion(version)
	header := 4
	if response.IsFlexible() {
		header++ // no tagged fields
	}
	if response.ReadFrom(frame[header:]) != nil {
		return frame
	}
	move := func(host *string, port *int32) {
		if *port > 0 {
			*host, *port = "127.0.0.1", p.portFor(net.JoinHostPort(*host, strconv.Itoa(int(*port))))
		}
	}
	switch r := response.(type) {
	case *kmsg.MetadataResponse:
		for i := range r.Brokers {
			move(&r.Brokers[i].Host, &r.Brokers[i].Port)
		}
	case *kmsg.FindCoordinatorResponse:
		for i := range r.Coordinators {
			move(&r.Coordinators[i].Host, &r.Coordinators[i].Port)
		}
	}
	return response.AppendTo(frame[:header:header])
}

func readFrame(conn net.Conn) ([]byte, error) {
	var size uint32
	if err := encoding.Read(conn, encoding.BigEndian, &size); err != nil {
		return nil, err
	}
	frame := make([]byte, size)
	_, err := io.ReadFull(conn, frame)
	return frame, err
}

func writeFrame(conn net.Conn, frame []byte) error {
	buffers := net.Buffers{encoding.BigEndian.AppendUint32(nil, uint32(len(frame))), frame}
	_, err := buffers.WriteTo(conn)
	return err
}
