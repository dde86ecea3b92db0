package files

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"partitioner/codec/avro"
	"partitioner/files/store"
	"partitioner/internal/must"
)

func TestAQuietGroupRollsOnTimeAndNamesItsOffsets(t *testing.T) {
	k := newKafka(t, "file", "roll: {every: 1h}", plenty)
	r := k.takeOver()
	defer r.Close()
	r.position = 40
	for i := range 3 {
		r.consume(row{day: "1", json: fmt.Sprint(i)})
	}
	for _, after := range []time.Duration{59 * time.Minute, 61 * time.Minute} {
		if k.directory.Names() != nil || k.offset > 40 {
			t.Fatalf("published or committed before %v", after)
		}
		_ = r.Tick(time.Now().Add(after))
		r.publishRolled()
	}
	name := regexp.MustCompile(`^day=1/part-in-3-000000000040-000000000042-[-0-9a-z]+\.jsonl$`)
	if names := k.directory.Names(); len(names) != 1 || !name.MatchString(names[0]) || k.offset != 43 {
		t.Errorf("files %q, offset %d", names, k.offset)
	}
}

func TestFilesRollNearTheirSizeAndAlone(t *testing.T) {
	schema := must.Get(avro.Parse(`{"type":"record","name":"R","fields":[{"name":"id","type":"string"},{"name":"pad","type":"string"}]}`))
	for _, settings := range []string{"format: jsonl", "format: csv\ncompression: gzip", "format: avro", "format: parquet"} {
		for _, hot := range []row{{day: "hot"}, {day: "hot", schema: schema}} {
			const size = 100 << 10
			k := newKafka(t, "file", settings+"\nroll: {size: 100KiB}", plenty)
			r, random := k.takeOver(), rand.New(rand.NewPCG(1, 1))
			for i := range 12_000 {
				hot.json = fmt.Sprintf(`{"id":"%x%x%x%x","pad":"%0100d"}`, random.Uint64(), random.Uint64(), random.Uint64(), random.Uint64(), 0)
				if r.consume(hot); i%100 == 0 {
					r.consume(row{day: "cold", json: hot.json})
				}
			}
			r.publishRolled()
			files := k.directory.Files()
			for name, content := range files {
				if !strings.HasPrefix(name, "day=hot/") || len(content) < size*8/10 || len(content) > size*12/10 {
					t.Errorf("%s has %d bytes", name, len(content))
				}
			}
			if r.finish(); len(files) < 3 || len(k.directory.Names()) != len(files)+2 {
				t.Errorf("%s: %d files by size, then %d", settings, len(files), len(k.directory.Names()))
			}
		}
	}
}

func TestTwoDaysAndTwoSchemasMakeFourFiles(t *testing.T) {
	k := newKafka(t, "file", "format: parquet", plenty)
	r := k.takeOver()
	versions := []string{`"int"`, `"long"`}
	for i := range 40 {
		schema := must.Get(avro.Parse(`{"type":"record","name":"R","fields":[{"name":"n","type":` + versions[i/2%2] + `}]}`))
		r.consume(row{day: fmt.Sprint(i % 2), json: `{"n":1}`, schema: schema})
	}
	if r.finish(); len(k.directory.Names()) != 4 {
		t.Errorf("got %q", k.directory.Names())
	}
}

func TestABadOutputTakesTheOthersWithIt(t *testing.T) {
	k := newKafka(t, "file", "", plenty)
	r := k.takeOver()
	r.consume(row{day: "1", json: "1"})
	r.consume(row{day: "1", json: "2"}, row{day: "new", json: "3"}, row{day: "new", json: "4"}, row{day: "1"})
	for _, day := range []string{"x/../../../out", strings.Repeat("d", 252), strings.Repeat("d/", 400), "\x00"} {
		r.consume(row{day: "1", json: "5"}, row{day: day, json: "6"})
	}
	r.consume(row{day: "1", json: "7"})
	r.finish()
	k.expect(row{day: "1", json: "1"}, row{day: "1", json: "7"})
	if !slices.Equal(k.deadLetters, []int64{1, 2, 3, 4, 5}) || len(k.directory.Names()) != 1 {
		t.Errorf("dead letters %v, files %q", k.deadLetters, k.directory.Names())
	}
}

func fillManyDays(t *testing.T, k *kafka, days int) {
	r := k.takeOver()
	var rows []row
	for i := range 20_000 {
		rows = append(rows, row{day: fmt.Sprint(i % 2 * (i / 2 % days)), json: fmt.Sprintf(`"%0400d"`, i)})
		if r.consume(rows[i]); r.memory > r.share {
			t.Fatalf("open groups hold %d bytes of %d", r.memory, r.share)
		}
		r.await(r.Ready, func() {
			if !r.Ready() {
				r.commit()
			}
		})
	}
	r.finish()
	k.expect(rows...)
	if r.memory != 0 || r.publisher.memory.Load() != 0 {
		t.Errorf("%d and %d bytes are still counted", r.memory, r.publisher.memory.Load())
	}
}

func TestManyDaysSpillAndStayWhole(t *testing.T) {
	for _, kind := range []string{"file", "s3"} { // with drafts, and without
		t.Run(kind, func(t *testing.T) {
			k := newKafka(t, kind, "", 3<<20)
			if fillManyDays(t, k, 200); len(k.directory.Names()) != 200 {
				t.Errorf("%d files", len(k.directory.Names()))
			}
		})
	}
}

func TestWithoutScratchSpaceFilesRollEarly(t *testing.T) {
	k := newKafka(t, "file", "", 3<<20)
	t.Setenv("TMPDIR", t.TempDir()+"/missing")
	if fillManyDays(t, k, 50); len(k.directory.Names()) <= 50 {
		t.Errorf("%d files", len(k.directory.Names()))
	}
}

func TestAStoreThatRefusesIsWaitedFor(t *testing.T) {
	k := newKafka(t, "file", "roll: {size: 200KiB}", 3<<20)
	obstacle := store.Locate(k.directory.URL).Path + "/_partitioner"
	r := k.takeOver()
	r.publishRolled()
	if err := os.WriteFile(obstacle, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	var rows []row
	for ; r.Ready(); r.commit() {
		if rows = append(rows, row{day: "1", json: fmt.Sprintf(`"%01000d"`, len(rows))}); len(rows) > 20_000 {
			t.Fatal("reading does not pause")
		}
		r.consume(rows[len(rows)-1])
	}
	time.Sleep(100 * time.Millisecond)
	if err := r.Tick(time.Now()); err != nil || k.offset != 0 || len(k.deadLetters) > 0 {
		t.Fatalf("%v at offset %d", err, k.offset)
	}
	_ = os.Remove(obstacle)
	r.finish()
	k.expect(rows...)
}
