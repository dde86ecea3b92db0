package outage

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

var errDown = errors.New("connection refused")

func TestWaitSitsOutAnOutageAndSaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var logs bytes.Buffer
		board := NewBoard(slog.New(slog.NewTextHandler(&logs, nil)))
		start := time.Now()
		var during []Outage
		err := Wait(With(t.Context(), board), "the store", func() error {
			if during = board.Current(); time.Since(start) < 45*time.Second {
				return Retry(errDown)
			}
			return nil
		})
		if err != nil || len(during) != 1 || during[0].Cause != errDown.Error() || len(board.Current()) != 0 {
			t.Errorf("err %v, outages during %v and after %v", err, during, board.Current())
		}
		if warnings := strings.Count(logs.String(), `msg="waiting for the store"`); warnings != 2 {
			t.Errorf("%d warnings in 45 s, want 2:\n%s", warnings, &logs)
		}
	})
}

func TestWaitEndsEarly(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, tc := range []struct {
		name      string
		ctx       context.Context
		err, want error
	}{
		{"not an outage", t.Context(), errDown, errDown},
		{"impatient", Impatient(t.Context()), Retry(errDown), errDown},
		{"cancelled", cancelled, Retry(errDown), context.Canceled},
	} {
		if err := Wait(tc.ctx, "the store", func() error { return tc.err }); !errors.Is(err, tc.want) {
			t.Errorf("%s: got %v, want %v", tc.name, err, tc.want)
		}
	}
}
