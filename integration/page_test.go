package integration

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"partitioner/integration/harness"
)

func TestStatusPageInABrowser(t *testing.T) {
	k := harness.SharedKafka(t)
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		harness.Unavailable(t, "chromium is not on the PATH")
	}
	l, listen := newLedger(t, k, 2, "", ""), harness.Loopback(harness.FreePorts(t, 1))
	k.Start("run", "--node", "<ash>", "-c", withListen(t, l.config, listen))
	harness.Eventually(t, harness.Patience, func() error {
		page, err := scrape(t, listen, "/")
		if err == nil && strings.Count(page, "<td>&lt;ash&gt;") != 2 {
			return fmt.Errorf("the page shows no owners:\n%s", page)
		}
		return err
	})
	flags := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(), "--virtual-time-budget=3000", "--dump-dom"}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	dom := harness.Start(t, nil, chromium, append(flags, "http://"+listen)...).Succeeds().Stdout()
	for _, want := range []string{`class="flow">[1-9][\d,]*/s`, `lane = /lane`, `<td>lane=a`, `<td>attribute`, `id="stale" role="alert" hidden`} {
		if !regexp.MustCompile(want).MatchString(dom) {
			t.Errorf("no %s in:\n%s", want, dom)
		}
	}
}
