// Package harness runs the built binary and real servers for the integration tests.
//
// Whatever a test starts or names through it is stopped or deleted when the test
// ends. A test that lacks a server skips and says why, except under CI=true, where it
// fails. Call [Main] from TestMain. Every function ends the test on an error, so call
// it from the test's own goroutine.
package harness

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/sr/srfake"
)

// Patience is how long the harness waits for anything that should happen.
const Patience = 90 * time.Second

var (
	long = flag.Bool("long", false, "run the long forms of the tests")
	seed = flag.Uint64("seed", 0, "repeat the seeded tests with this seed (default: a new one)")

	atExitMutex sync.Mutex
	atExit      []func()
)

// Main runs the tests, and then removes what they shared.
func Main(m *testing.M) {
	flag.Parse()
	if *seed == 0 {
		*seed = 1 + rand.Uint64N(1e9)
	}
	m.Run()
	for _, undo := range atExit {
		undo()
	}
}

func onExit(undo func()) {
	atExitMutex.Lock()
	defer atExitMutex.Unlock()
	atExit = append(atExit, undo)
}

// Scale returns short, or full under -long.
func Scale[T any](short, full T) T {
	if *long {
		return full
	}
	return short
}

// Rand returns a source that follows -seed, and prints the seed if the test fails.
func Rand(t testing.TB) *rand.Rand {
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("repeat with: go test ./integration -run '^%s$' -seed %d -long=%t", t.Name(), *seed, *long)
		}
	})
	return rand.New(rand.NewPCG(*seed, 0))
}

// Unavailable skips the test for want of a server, or fails it under CI=true.
func Unavailable(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("CI may not skip this test: %s", why)
	}
	t.Skip(why)
}

// Env returns a variable that locates a server. If it is unset, the test is [Unavailable], and told how to start one.
func Env(t testing.TB, name, howToStart string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		Unavailable(t, fmt.Sprintf("%s is not set: %s", name, howToStart))
	}
	return value
}

// Eventually waits until check returns nil, and fails with its last error once the time is up.
func Eventually(t testing.TB, within time.Duration, check func() error) {
	t.Helper()
	deadline := time.Now().Add(within)
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("after %v: %v", within, err)
		}
		time.Sleep(pause)
	}
}

// File writes a file that lasts as long as the test, and returns its path.
func File(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Registry starts an in-process schema registry.
func Registry(t testing.TB) *srfake.Registry {
	registry := srfake.New()
	t.Cleanup(registry.Close)
	return registry
}

// FreePorts returns the first of n consecutive loopback ports that are free now.
// They lie below the range that outgoing connections take theirs from.
func FreePorts(t testing.TB, n int) int {
	t.Helper()
	var first int
	Eventually(t, Patience, func() error {
		first = 20000 + rand.IntN(8000)
		for port := first; port < first+n; port++ {
			listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", Loopback(port))
			if err != nil {
				return err
			}
			must(t, listener.Close())
		}
		return nil
	})
	return first
}

// Loopback returns the address of a local port.
func Loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

// Path returns the path of a file of the repository, such as "scripts/kafka".
func Path(t testing.TB, name string) string {
	t.Helper()
	root, err := moduleRoot()
	must(t, err)
	return filepath.Join(root, name)
}

var moduleRoot = sync.OnceValues(func() (string, error) {
	goMod, err := exec.CommandContext(context.Background(), "go", "env", "GOMOD").Output()
	return filepath.Dir(strings.TrimSpace(string(goMod))), err
})

// Binary returns the path of partitioner: PARTITIONER_TEST_BINARY, or else one built once for all tests.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := binary()
	must(t, err)
	return path
}

var binary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("PARTITIONER_TEST_BINARY"); path != "" {
		return path, nil
	}
	dir, err := os.MkdirTemp("", "partitioner-test-")
	if err != nil {
		return "", err
	}
	onExit(func() { _ = os.RemoveAll(dir) })
	path := filepath.Join(dir, "partitioner")
	out, err := exec.CommandContext(context.Background(), "go", "build", "-o", path, "partitioner/cmd/partitioner").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("building partitioner: %w\n%s", err, out)
	}
	return path, nil
})

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
