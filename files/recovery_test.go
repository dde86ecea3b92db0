package files

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"partitioner/files/store"
	"partitioner/files/store/storetest"
)

const plenty = 256 << 20

func TestEachRecordOnceWhateverHappens(t *testing.T) {
	for _, kind := range storetest.Kinds {
		for seed := range map[string]uint64{"file": 12, "s3": 3, "hdfs": 3}[kind] {
			t.Run(fmt.Sprint(kind, seed), func(t *testing.T) {
				t.Parallel()
				simulate(newKafka(t, kind, "roll: {size: 900B}", plenty), rand.New(rand.NewPCG(seed, 0)))
			})
		}
	}
}

func simulate(k *kafka, random *rand.Rand) {
	var messages [][]row
	var good []row
	var bad []int64
	for offset := range int64(600) {
		var rows []row
		for part := range []int{0, 1, 1, 1, 1, 3}[random.IntN(6)] {
			rows = append(rows, row{day: fmt.Sprint(random.IntN(4) * random.IntN(2)), json: fmt.Sprintf("[%d,%d]", offset, part)})
		}
		if random.IntN(25) == 0 {
			rows, bad = append(rows, row{day: "bad"}), append(bad, offset)
		} else {
			good = append(good, rows...)
		}
		messages = append(messages, rows)
	}

	var zombies []*replica
	r := k.takeOver()
	for int(r.position) < len(messages) {
		r.consume(messages[r.position]...)
		switch event := random.IntN(400); {
		case event < 40:
			r.commit()
		case event < 50:
			r.publishRolled()
		case event < 52 && len(r.groups) > 0: // dies between commit and publish
			r.publishRolled()
			r.roll(r.oldest())
			r.await(r.Dirty, func() {})
			r.commitUnheard()
			fallthrough
		case event < 54:
			r.Close()
			r = k.takeOver()
		case event < 56: // freezes, perhaps just after a commit
			if checkpoint, _ := r.commitUnheard(); event == 55 {
				defer r.Close()
				zombie := r
				r = k.takeOver()
				zombie.Committed(checkpoint)
				zombies = append(zombies, zombie)
			} else {
				r.Committed(checkpoint)
			}
		case event < 62 && len(zombies) > 0:
			zombie := zombies[random.IntN(len(zombies))]
			zombie.Flush()
			zombie.commit()
		}
	}
	r.finish()
	for _, zombie := range zombies {
		zombie.publisher.stop()
	}
	time.Sleep(100 * time.Millisecond)
	k.takeOver().finish()

	k.expect(good...)
	if !slices.Equal(k.deadLetters, bad) {
		k.t.Errorf("dead letters at %v, and not %v", k.deadLetters, bad)
	}
	if history := k.history(); k.offset != int64(len(messages)) || len(history.values) != 1 {
		k.t.Errorf("the offset is %d, and %d manifests remain", k.offset, len(history.values))
	}
}

func TestADifferentDirectoryAfterACrashDuplicatesNothing(t *testing.T) {
	k := newKafka(t, "file", "", plenty)
	r := k.takeOver()
	r.consume(row{day: "cold", json: "0"})
	r.consume(row{day: "hot", json: "1"})
	r.consume(row{day: "cold", json: "2"})
	r.roll(r.outlets[0].byAge.Back().Value.(*group))
	r.publishRolled()
	r.Close()

	r = k.takeOver()
	for _, text := range []string{"0", "1", "2"} {
		r.consume(row{day: "hot", json: text})
	}
	r.finish()
	k.expect(row{day: "hot", json: "0"}, row{day: "hot", json: "1"}, row{day: "hot", json: "2"})
}

func TestACommittedFileThatIsGoneIsWrittenAgain(t *testing.T) {
	t.Parallel()
	k, only := newKafka(t, "file", "", plenty), row{day: "1", json: "0"}
	r := k.takeOver()
	r.consume(only)
	r.stageAll()
	r.commitUnheard()
	r.Close()
	if err := os.Remove(filepath.Join(store.Locate(k.directory.URL).Path, k.directory.Unfinished()[0])); err != nil {
		t.Fatal(err)
	}
	r = k.takeOver()
	r.consume(only)
	r.finish()
	k.expect(only)
}

func TestResetOffsetsWriteEverythingAgain(t *testing.T) {
	k := newKafka(t, "file", "", plenty)
	for range 2 {
		k.offset, k.metadata = 0, ""
		r := k.takeOver()
		r.consume(row{day: "open", json: "0"})
		r.consume(row{day: "1", json: "1"})
		r.roll(r.outlets[0].byAge.Back().Value.(*group))
		r.publishRolled()
		r.Close()
	}
	if lines := k.lines(); lines["1 1"] != 2 {
		t.Errorf("got %v", lines)
	}
}

func TestAnotherGroupsWorkIsLeftAlone(t *testing.T) {
	live := newKafka(t, "file", "", plenty)
	backfill := &kafka{t: t, directory: live.directory, lake: live.lake}
	r := live.takeOver()
	r.consume(row{day: "1", json: "0"})
	r.stageAll()

	other := backfill.takeOver()
	other.consume(row{day: "1", json: "1"})
	other.finish()
	r.finish()
	live.expect(row{day: "1", json: "0"}, row{day: "1", json: "1"})
}

func TestAFormerOwnerLeavesItsSuccessorsFilesAlone(t *testing.T) {
	k, only := newKafka(t, "file", "", plenty), row{day: "1", json: "0"}
	zombie := k.takeOver()
	defer zombie.Close()
	claim, _ := zombie.commitUnheard()
	r := k.takeOver()
	r.consume(only)
	r.stageAll()

	zombie.Committed(claim)
	zombie.await(zombie.publisher.idle, func() {})
	r.finish()
	k.expect(only)
}

// Every later release must open these.
func TestManifestsOfVersion1(t *testing.T) {
	k := newKafka(t, "file", "", plenty)
	root := store.Locate(k.directory.URL).Path
	pinned := [][2]string{
		{"in/3/owner", `{"version":1,"owner":{"task":"71","generation":40,"sequence":0}}`},
		{"in/3/file/1z-14-1", `{"version":1,"store":"file://","file":{"root":"` + root + `","path":"` + root +
			`/day=1/f.jsonl","ticket":{"task":"71","generation":40,"sequence":1}}}`},
		{"in/3/done/1z-14-1/0", `{"version":1,"last":102,"marks":"ygEDAg=="}`},
	}
	owner := store.Ticket{Task: 71, Generation: 40}
	j := newJournal(source, owner)
	file := &stagedFile{to: k.lake.destinations[0], file: store.File{Root: root, Path: root + "/day=1/f.jsonl", Ticket: j.nextTicket()}}
	file.marks.add(101, whole)
	file.marks.add(102, 2)
	j.staged([]*stagedFile{file})
	written := j.seal(100, marks{})
	for i, entry := range pinned {
		if got := written.Entries[i]; string(got.Key) != entry[0] || string(got.Value) != entry[1] {
			t.Errorf("wrote %s %s", got.Key, got.Value)
		}
		k.manifests = append(k.manifests, Entry{[]byte(entry[0]), []byte(entry[1])})
	}
	if k.offset, k.metadata = 100, "files/1 47"; written.Metadata != k.metadata {
		t.Errorf("wrote the metadata %q", written.Metadata)
	}

	_ = os.Mkdir(root+"/_partitioner", 0o700)
	_ = os.WriteFile(root+"/_partitioner/.1z-14-1.tmp", []byte("101\n1022\n"), 0o600)
	rows := []row{{day: "1", json: "100"}, {day: "1", json: "101"}, {day: "1", json: "1021"}, {day: "1", json: "1022"}}
	r := k.takeOver()
	r.consume(rows[0])
	r.consume(rows[1])
	r.consume(rows[2:]...)
	r.finish()
	k.expect(rows...)
}

func TestUnknownManifestsAreRefused(t *testing.T) {
	k := newKafka(t, "file", "", plenty)
	for _, tc := range []struct{ value, metadata, want string }{
		{`{"version":2,"last":"new"}`, "", "has version 2, and this release reads version 1: upgrade"},
		{`hello`, "", "is not a manifest"},
		{`{"version":1,"last":9,"marks":"Ag=="}`, "files/1 1", "list of offsets is incomplete"},
		{`{"version":1}`, "files/2 1", "cannot read: upgrade"},
	} {
		k.manifests = []Entry{
			{[]byte("in/3/owner"), []byte(`{"version":1,"owner":{"task":"1"}}`)},
			{[]byte("in/3/done/1-1-1/0"), []byte(tc.value)},
		}
		_, err := k.lake.Open(t.Context(), k.history(), tc.metadata, slog.Default(), nil)
		if err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s: got %v", tc.value, err)
		}
	}
}

func TestMarksLongerThanOneEntry(t *testing.T) {
	k := newKafka(t, "file", "", plenty)
	r := k.takeOver()
	r.consume(row{day: "open", json: "0"})
	const count = pieceSize + 1000
	for range count {
		r.consume(row{day: "1", json: "1"})
	}
	r.roll(r.outlets[0].byAge.Back().Value.(*group))
	r.publishRolled()
	r.Close()

	r = k.takeOver()
	defer r.Close()
	for offset := range int64(count + 2) {
		if want := offset > 0 && offset <= count; r.Finished(offset) != want {
			t.Fatalf("offset %d: finished is not %v", offset, want)
		}
	}
}
