package console

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"partitioner/stream"
)

const (
	barWidth    = 20
	redrawEvery = 200 * time.Millisecond
)

// ShowProgress draws a bounded run's progress on a terminal, until the function that it returns is called.
func ShowProgress(terminal io.Writer, monitor *stream.Monitor) (stop func()) {
	started, stopped := time.Now(), make(chan struct{})
	draw := func(end string) {
		// Wrapping is off meanwhile, or a narrow terminal would scroll at every redraw.
		fmt.Fprint(terminal, clearLine+"\x1b[?7l"+progress(monitor.Reports(), time.Since(started))+"\x1b[?7h"+end)
	}
	var drawing sync.WaitGroup
	drawing.Go(func() {
		ticker := time.NewTicker(redrawEvery)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				draw("")
			case <-stopped:
				draw("\n")
				return
			}
		}
	})
	return func() {
		close(stopped)
		drawing.Wait()
	}
}

func progress(reports []stream.Report, elapsed time.Duration) string {
	var done, total, read, deadLetters int64
	var waiting string
	for _, report := range reports {
		done, total, read = done+report.Done, total+report.Total, read+report.Read
		for _, count := range report.DeadLetters {
			deadLetters += count
		}
		if len(report.Outages) > 0 {
			waiting = "waiting for " + report.Outages[0].What
		}
	}
	share := float64(done) / float64(max(total, 1))
	filled := int(min(max(share, 0), 1) * barWidth)
	parts := []string{
		fmt.Sprintf("[%-*s] %3d%%", barWidth, strings.Repeat("#", filled), int(share*100)),
		humanize.Comma(read) + " read",
		humanize.Comma(int64(float64(read)/elapsed.Seconds())) + "/s",
	}
	if deadLetters > 0 {
		parts = append(parts, humanize.Comma(deadLetters)+" set aside")
	}
	switch {
	case waiting != "":
		parts = append(parts, waiting)
	case 0 < done && done < total:
		parts = append(parts, time.Duration(float64(elapsed)*(1-share)/share).Round(time.Second).String()+" left")
	}
	return strings.Join(parts, "  ")
}
