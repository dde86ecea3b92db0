package demo_test

import (
	"bufio"
	"context"
	"io"
	"regexp"
	"strings"
	"testing"

	"partitioner/config"
	"partitioner/demo"
	"partitioner/dryrun"
)

func TestDemo(t *testing.T) {
	var out strings.Builder
	if err := demo.Run(t.Context(), &out, false); err != nil {
		t.Fatal(err)
	}
	_, landed, _ := strings.Cut(out.String(), "TOPIC")
	// An order every 13 minutes, less the undated one. A fifth of the customers score 80 or more.
	for _, row := range []string{
		`orders\.2026-03-01 +109 .*"created_at":"2026-03-01T`,
		`orders\.2026-03-02 +111 .*"created_at":"2026-03-02T`,
		`orders\.2026-03-03 +79 .*"created_at":"2026-03-03T`,
		`orders-by-day\.dead-letters +1 .*"day"`,
		`risk\.requests +300 `,
		`review +60 .*"risk":[89]\d`,
	} {
		if !regexp.MustCompile(row).MatchString(landed) {
			t.Errorf("no row matches %s in:\n%s", row, landed)
		}
	}
	if strings.Contains(landed, "ssn") {
		t.Errorf("the removed field landed:\n%s", landed)
	}
}

func TestKeepServesOtherCommands(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	screen, out := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		ended <- demo.Run(ctx, out, true)
		out.Close()
	}()
	var path string
	for lines := bufio.NewScanner(screen); path == "" && lines.Scan(); {
		_, path, _ = strings.Cut(lines.Text(), "  config    ")
	}
	go func() { _, _ = io.Copy(io.Discard, screen) }()

	file, problems := config.Load(path)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	if problems, err := dryrun.CheckOnline(ctx, file); len(problems) > 0 || err != nil {
		t.Fatal(problems, err)
	}
	file.Pipelines = file.Pipelines[:1]
	var sampled strings.Builder
	if err := dryrun.Try(ctx, file, dryrun.Trial{Live: 300}, &sampled); err != nil {
		t.Fatal(err)
	}
	if got := strings.Count(sampled.String(), `{"topic":"orders.2026-03-0`); got != 299 {
		t.Errorf("got %d outputs, want 299", got)
	}
	file.Pipelines[0].Steps[0].Remove[0].Path.Text = "/customer/snn"
	if problems, err := dryrun.CheckOnline(ctx, file); !problems.Failed() || !strings.Contains(problems.Error(), "ssn") {
		t.Errorf("a misspelt field gives: %v, %v", problems, err)
	}
	sampled.Reset()
	if err := dryrun.Try(ctx, file, dryrun.Trial{Live: 1}, &sampled); err == nil || sampled.Len() > 0 {
		t.Errorf("a sample through a misspelt remove gives %q, %v", &sampled, err)
	}
	stop()
	if err := <-ended; err != nil {
		t.Error(err)
	}
}
