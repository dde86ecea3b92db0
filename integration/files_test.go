package integration

import (
	"fmt"
	"maps"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"partitioner/files/store/storetest"
	"partitioner/integration/harness"
)

func TestFilesSurviveKillsAndRebalances(t *testing.T) {
	onEachStore(t, func(t *testing.T, directory *storetest.Directory) {
		l, random := newLanding(t, directory, "roll: {size: 12KiB, every: 1500ms}", ""), harness.Rand(t)
		feed := func() {
			days := make([]string, 400)
			for i := range days {
				days[i] = []string{"hot", "hot", "hot", "hot", "hot", "hot", "a", "b", "c", ""}[random.IntN(10)]
			}
			l.feed(200, days...)
		}
		// Strike while files are on their way, which a restart, or a rebalance, takes some seconds to reach.
		awaitWork := func() {
			before := len(l.Names())
			harness.Eventually(t, harness.Patience, func() error {
				if feed(); len(l.Names()) == before {
					time.Sleep(300 * time.Millisecond)
					return fmt.Errorf("still %d files", before)
				}
				return nil
			})
			feed()
			time.Sleep(time.Duration(random.IntN(250)) * time.Millisecond)
		}
		replicas := []*harness.Process{l.run(), l.run()}
		for range harness.Scale(1, 6) {
			for _, fault := range random.Perm(3) {
				awaitWork()
				victim := random.IntN(len(replicas))
				switch fault {
				case 0:
					replicas[victim].Kill()
					replicas[victim] = l.run()
				case 1:
					replicas[victim].Terminate().Succeeds()
					replicas[victim] = l.run()
				case 2:
					replicas[victim].Freeze()
					time.Sleep(8 * time.Second)
					awaitWork()
					replicas[victim].Thaw()
				}
			}
		}
		awaitWork()
		harness.Eventually(t, 2*harness.Patience, func() error { return l.eachLanded(1) })
		for _, replica := range replicas {
			replica.Terminate().Succeeds()
		}
		l.verify()
		t.Logf("%d records in %d files, and %d dead letters", len(l.good), len(l.Names()), l.bad)
	})
}

func TestFilesAfterACrashBetweenCommitAndPublish(t *testing.T) {
	onEachStore(t, func(t *testing.T, directory *storetest.Directory) {
		l := newLanding(t, directory, "roll: {size: 1KiB, every: 1h}", "")
		clear := l.Obstruct("day=full")
		l.feed(0, "open", "open", "open", "open", "")
		l.feed(2000, "full")
		replica := l.run()
		replica.AwaitLog("waiting for the store")
		var committed string
		for _, manifest := range harness.Values(l.Read(l.name + ".manifests")) {
			if _, rest, ok := strings.Cut(manifest, "/day=full/"); ok {
				committed, _, _ = strings.Cut(rest, `"`)
			}
		}
		replica.Kill()
		clear()
		if len(l.Names()) > 0 || len(l.Unfinished()) != 1 || committed == "" {
			t.Fatalf("visible %q, staged %q, committed %q", l.Names(), l.Unfinished(), committed)
		}
		l.run("--until-end").Succeeds()
		if l.verify(); !slices.Contains(l.Names(), "day=full/"+committed) {
			t.Errorf("%s is not among %q", committed, l.Names())
		}
	})
}

func TestFilesAppearOnTimeOnAQuietTopic(t *testing.T) {
	t.Parallel()
	const every = 12 * time.Second // longer than a transaction may be, and than the session
	l := newLanding(t, storetest.New(t, "file"), fmt.Sprintf("roll: {every: %v}", every), "")
	l.run().AwaitLog("assigned")
	start := time.Now()
	l.feed(0, "a", "a", "a")
	harness.Eventually(t, harness.Patience, func() error { return l.eachLanded(1) })
	if took := time.Since(start); took < every || took > 2*every {
		t.Errorf("the files took %v", took)
	}
}

func TestFilesOfReplaysAndBackfillsCollideWithNone(t *testing.T) {
	t.Parallel()
	l := newLanding(t, storetest.New(t, "file"), "", "")
	l.feed(0, "a", "", "a", "b", "a")
	l.run("--until-end").Succeeds()
	l.verify()

	l.configure("coalesce(/day, 'none')", "", "")
	for range 2 {
		l.Start("replay", "-c", l.config).Succeeds()
	}
	l.good = append(l.good, `day=none {"id":1}`)
	l.verify()

	l.run("--group", l.name+".backfill", "--from", "2020-01-01T00:00:00Z", "--until-end").Succeeds()
	if err := l.eachLanded(2); err != nil {
		t.Error(err)
	}
}

func TestFilesStayInTheirDirectory(t *testing.T) {
	onEachStore(t, func(t *testing.T, directory *storetest.Directory) {
		l := newLanding(t, directory, "", "")
		l.feed(0, "2024/03/01", "a b", "../..", "12:00", strings.Repeat("n", 250), strings.Repeat("n", 300), "ok")
		l.run("--until-end").Succeeds()
		got := map[string]bool{}
		for _, name := range l.Names() {
			got[path.Dir(name)] = true
		}
		want := []string{"day=..%2F..", "day=12%3A00", "day=2024%2F03%2F01", "day=a%20b", "day=" + strings.Repeat("n", 250), "day=ok"}
		if got := slices.Sorted(maps.Keys(got)); !slices.Equal(got, want) || len(l.Read(l.name+".dead-letters")) != 1 {
			t.Errorf("got %q", got)
		}
	})
}

func TestFilesForFiveThousandDatesStayWithinMemory(t *testing.T) {
	const dates, budget = 5000, 128 << 20
	for _, format := range harness.Scale([]string{"parquet"}, []string{"parquet", "avro", "jsonl", "csv"}) {
		t.Run(format, func(t *testing.T) {
			l := newLanding(t, storetest.New(t, "file"), "format: "+format, fmt.Sprintf("memory: %dB", budget))
			days := make([]string, dates)
			for i := range days {
				days[i] = time.Unix(int64(i)*24*60*60, 0).UTC().Format(time.DateOnly)
			}
			for range harness.Scale(12, 40) { // each date keeps to one partition
				l.feed(8000, days...)
				l.good = nil
			}
			replica := l.run("--until-end").Succeeds()
			if peak, files := replica.PeakRSS(), len(l.Names()); peak > budget*5/4 || files != dates {
				t.Errorf("%d MiB at the peak, and %d files", peak>>20, files)
			}
			t.Logf("%d MiB at the peak", replica.PeakRSS()>>20)
		})
	}
}

func TestFilesWaitForAStoreThatIsDown(t *testing.T) {
	if harness.Scale(true, false) {
		t.Skip("starts servers of its own: run with -long")
	}
	for _, kind := range []string{"s3", "hdfs"} {
		t.Run(kind, func(t *testing.T) {
			data, port := t.TempDir(), harness.FreePorts(t, 8)
			start := func() *harness.Process {
				server := harness.Start(t, nil, harness.Path(t, "scripts/"+kind), data, fmt.Sprint(port))
				t.Cleanup(func() {
					if server.Running() {
						server.Terminate().Wait()
					}
				})
				harness.Eventually(t, 3*harness.Patience, func() error {
					if !strings.Contains(server.Stdout(), "ready") {
						return fmt.Errorf("%s is not ready", kind)
					}
					return nil
				})
				return server
			}
			server := start()
			l := newLanding(t, storetest.At(t, kind, harness.Loopback(port)), "roll: {every: 200ms}", "")
			replica := l.run()
			l.feed(0, "a", "b")
			harness.Eventually(t, harness.Patience, func() error { return l.eachLanded(1) })

			server.Terminate().Wait()
			l.feed(0, "a", "b", "c")
			replica.AwaitLog("waiting for the store")
			start()
			replica.AwaitLog("no longer waiting for the store")
			replica.Terminate().Succeeds()
			if l.verify(); strings.Contains(replica.Log(), "test-secret") {
				t.Error("the log holds the secret key")
			}
		})
	}
}

func TestFilesWaitForADiskThatIsFull(t *testing.T) {
	if harness.Scale(true, false) {
		t.Skip("mounts a small disk: run with -long, as root")
	}
	directory := storetest.New(t, "file")
	disk := strings.TrimPrefix(directory.URL, "file://")
	if output, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", disk).CombinedOutput(); err != nil {
		t.Skipf("cannot mount a small disk: %s", output)
	}
	t.Cleanup(func() { _ = exec.Command("umount", disk).Run() })
	l := newLanding(t, directory, "roll: {every: 1s}", "")
	l.feed(1000, slices.Repeat([]string{"a", "a", "b"}, 1500)...)
	replica := l.run("--until-end")
	replica.AwaitLog("no space left on device")
	harness.Start(t, nil, "mount", "-o", "remount,size=32m", disk).Succeeds()
	replica.Succeeds()
	l.verify()
}
