package join

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

var epoch = time.UnixMilli(1_700_000_000_000)

// bench is a set whose transactions always commit.
type bench struct {
	*Set
	records    [][]byte
	outcomes   []string
	checkpoint *Checkpoint
}

func (b *bench) restore(t testing.TB, now time.Time, options Options) {
	t.Helper()
	restorer := NewRestorer()
	for offset, record := range b.records {
		if b.checkpoint == nil || int64(offset) >= b.checkpoint.Floor {
			if err := restorer.Apply(int64(offset), record); err != nil {
				t.Fatal(err)
			}
		}
	}
	options.Write = func(record []byte) { b.records = append(b.records, bytes.Clone(record)) }
	options.Settle = func(o Outcome) error {
		b.outcomes = append(b.outcomes, fmt.Sprintf("%.8s %d %s", o.Body, o.Result, o.Response))
		return nil
	}
	var err error
	if b.Set, err = restorer.Finish(b.checkpoint, int64(len(b.records)), now, options); err != nil {
		t.Fatal(err)
	}
}

func (b *bench) commit(now time.Time) {
	for b.IsDirty() {
		checkpoint := b.Seal()
		b.checkpoint = &checkpoint
		b.Committed(checkpoint, int64(len(b.records)), now)
	}
}

func (b *bench) add(key, body string) Ticket {
	ticket := b.NextTicket()
	b.Add(Original{Keys: [][]byte{[]byte(key)}, Body: []byte(body)})
	return ticket
}

func (b *bench) expect(t *testing.T, want ...string) {
	t.Helper()
	for b.HasReady() {
		_ = b.Release()
	}
	if !slices.Equal(b.outcomes, want) {
		t.Errorf("outcomes %q, want %q", b.outcomes, want)
	}
	b.outcomes = nil
}

func TestVerdicts(t *testing.T) {
	var b bench
	b.restore(t, epoch, Options{Nonce: 7})
	first, second := b.add("k", "first"), b.add("k", "second")
	for _, tc := range []struct {
		name   string
		ticket Ticket
		want   Verdict
	}{
		{"of an aborted attempt", Ticket{6, first.Seq}, Unknown},
		{"never asked", Ticket{7, 2}, Unknown},
		{"out of turn", second, Accepted},
		{"repeated while held", second, Surplus},
		{"in turn", first, Accepted},
		{"repeated", first, Surplus},
	} {
		if got, _ := b.Answer(tc.ticket, []byte(tc.name)); got != tc.want {
			t.Errorf("a response %s: verdict %d, want %d", tc.name, got, tc.want)
		}
	}
	b.expect(t, "first 1 in turn", "second 1 out of turn")
}

func TestDeadlinesAreKeptWhenTheTimeoutChanges(t *testing.T) {
	for _, match := range []bool{false, true} {
		var b bench
		b.restore(t, epoch, Options{Nonce: 1, Timeout: time.Hour, Match: match})
		b.add("a", "old")
		b.commit(epoch)
		b.restore(t, epoch.Add(time.Minute), Options{Nonce: 2, Timeout: time.Second, Match: match})
		b.add(map[bool]string{false: "b", true: "a"}[match], "new")
		if b.IsOverdue(epoch.Add(30 * time.Minute)) {
			t.Error("a timeout started before its request committed")
		}
		b.commit(epoch.Add(time.Minute))
		b.Expire(epoch.Add(59 * time.Minute))
		b.expect(t, "new 2 ")
		b.Expire(epoch.Add(time.Hour + time.Second))
		b.expect(t, "old 2 ")
	}
}

func TestStragglersDoNotHoldTheLogOrMemory(t *testing.T) {
	var b bench
	options := Options{Nonce: 1, Timeout: time.Hour, Slack: 100_000}
	b.restore(t, epoch, options)
	for i := range 100_000 {
		ticket := b.add(strconv.Itoa(i), strings.Repeat("x", 200))
		if i%500 != 0 {
			_, _ = b.Answer(ticket, nil)
		}
		if i%1000 == 999 {
			b.commit(epoch)
		}
	}
	if kept := len(slices.Concat(b.records[b.checkpoint.Floor:]...)); kept > 600_000 || b.Size() > 600_000 {
		t.Errorf("200 pending of 20 MB keep %d bytes of log and %d of memory", kept, b.Size())
	}
	b.restore(t, epoch.Add(time.Minute), options)
	if b.Pending() != 200 || !b.IsOverdue(epoch.Add(time.Hour+time.Second)) {
		t.Errorf("restored %d pending, want 200 with their first deadlines", b.Pending())
	}
}

func TestLargeTransactionsDoNotHoldTheLog(t *testing.T) {
	var b bench
	options := Options{Nonce: 1, Slack: 100_000}
	b.restore(t, epoch, options)
	b.add("straggler", "straggler")
	committed := func() {}
	for range 10 {
		for range 10_000 {
			_, _ = b.Answer(b.add("k", strings.Repeat("x", 200)), nil)
		}
		committed() // the transaction before this one, which was under way while this one filled
		checkpoint, end := b.Seal(), int64(len(b.records))
		committed = func() { b.checkpoint = &checkpoint; b.Committed(checkpoint, end, epoch) }
	}
	committed()
	if kept := len(slices.Concat(b.records[b.checkpoint.Floor:]...)); kept > 200_000 {
		t.Errorf("one pending original keeps %d bytes of log, after transactions of 2 MB", kept)
	}
	if b.restore(t, epoch, options); b.Pending() != 1 {
		t.Errorf("restored %d pending, want 1", b.Pending())
	}
}

func TestSizeLeavesRoomForLargeResponses(t *testing.T) {
	var b bench
	b.restore(t, epoch, Options{})
	for i := range 200 {
		if ticket := b.add(strconv.Itoa(i), "small"); i < 100 {
			_, _ = b.Answer(ticket, make([]byte, 100_000))
		}
	}
	if b.Size() < 9_000_000 {
		t.Errorf("100 originals that await 100 kB each count as %d bytes", b.Size())
	}
}

func TestOneResponseToManyIsKeptOnce(t *testing.T) {
	var b bench
	options, response := Options{Match: true}, strings.Repeat("r", 20_000)
	b.restore(t, epoch, options)
	for range 50_000 {
		b.add("popular", "small")
	}
	_, _ = b.Match([]byte("popular"), []byte(response))
	b.commit(epoch)
	if b.restore(t, epoch, options); b.Size() > 10<<20 {
		t.Errorf("it takes %d MiB", b.Size()>>20)
	}
	b.options.Settle = func(o Outcome) error {
		if string(o.Response) != response {
			t.Fatalf("original %d has another response", o.Ticket.Seq)
		}
		return nil
	}
	for range 50_000 {
		_ = b.Release()
	}
}

// What version 1 wrote must open in every later release.
const (
	logOfVersion1        = "014100070002016105666972737441010700020161067365636f6e64410207000201620574686972644801010379657344020401"
	sharedOfVersion1     = "0141000700020176016141010700020176016248000101725201"
	startOfVersion1      = "015303e9d795ffbc31"
	checkpointOfVersion1 = `{"join":1,"next":3,"pending":2,"mode":"id"}`
	parcelsOfVersion1    = "01000705036f6e6502760374776f"
	idOfVersion1         = "bb4e96ec-001f-0000-abcd-000000000100"
)

func TestVersion1(t *testing.T) {
	var written bench
	written.restore(t, epoch, Options{Nonce: 7, Timeout: time.Second})
	written.add("a", "first")
	second, third := written.add("a", "second"), written.add("b", "third")
	_, _ = written.Answer(second, []byte("yes"))
	_, _ = written.Answer(third, nil)
	written.commit(epoch)
	written.checkpoint.Mode = "id"
	parcels := Parcel{Value: []byte("v"), Data: []byte("two")}.Append(Parcel{Ticket: Ticket{7, 5}, Data: []byte("one")}.Append(nil))
	id := ID{TagOf("orders", "risk"), 31, Ticket{0xabcd, 256}}
	got := fmt.Sprintf("%x %s %x %s", written.records, written.checkpoint.Metadata(), parcels, id.Append(nil))
	if want := fmt.Sprintf("[%s %s] %s %s %s", logOfVersion1, startOfVersion1, checkpointOfVersion1, parcelsOfVersion1, idOfVersion1); got != want {
		t.Errorf("wrote %s\n want %s", got, want)
	}

	checkpoint, err := ParseCheckpoint(0, checkpointOfVersion1)
	if err != nil {
		t.Fatal(err)
	}
	read := bench{records: [][]byte{unhex(logOfVersion1), unhex(startOfVersion1)}, checkpoint: &checkpoint}
	read.restore(t, epoch, Options{Nonce: 8, Timeout: time.Hour})
	read.Expire(epoch.Add(2 * time.Second))
	read.expect(t, "first 2 ", "second 1 yes")

	shared := bench{records: [][]byte{unhex(sharedOfVersion1)}}
	shared.restore(t, epoch, Options{Match: true})
	shared.expect(t, "a 1 r", "b 1 r")

	var unpacked []string
	err = Unpack(unhex(parcelsOfVersion1), func(p Parcel) error {
		unpacked = append(unpacked, fmt.Sprintf("%v %s %s", p.Ticket, p.Value, p.Data))
		return nil
	})
	if want := []string{"{7 5}  one", "{0 0} v two"}; err != nil || !slices.Equal(unpacked, want) {
		t.Errorf("parcels %q, %v; want %q", unpacked, err, want)
	}
	for _, text := range []string{idOfVersion1, strings.ToUpper(idOfVersion1), `"order-` + idOfVersion1 + `17"`} {
		if parsed, ok := id.Tag.Find([]byte(text)); !ok || parsed != id {
			t.Errorf("Find(%s) = %v, %t", text, parsed, ok)
		}
	}
}

func unhex(text string) []byte {
	b, _ := hex.DecodeString(text)
	return b
}

func TestALaterVersionIsRefused(t *testing.T) {
	_, checkpointErr := ParseCheckpoint(0, `{"join":2,"pending":"many"}`)
	for _, err := range []error{NewRestorer().Apply(0, []byte{2, 0}), Unpack([]byte{2}, nil), checkpointErr} {
		if err == nil || !strings.Contains(err.Error(), "format version 2") {
			t.Errorf("got %v, want the version named", err)
		}
	}
}

func TestMissingRecordsAreNoticed(t *testing.T) {
	_, err := NewRestorer().Finish(&Checkpoint{Next: 3, Pending: 2}, 5, epoch, Options{})
	if err == nil || !strings.Contains(err.Error(), "records were deleted") {
		t.Errorf("got %v", err)
	}
}

func FuzzRestore(f *testing.F) {
	f.Add(unhex(logOfVersion1), unhex(startOfVersion1), false)
	f.Add(unhex(sharedOfVersion1), unhex(startOfVersion1), true)
	f.Add(unhex(parcelsOfVersion1), []byte(idOfVersion1), true)
	f.Fuzz(func(t *testing.T, first, second []byte, match bool) {
		_ = Unpack(first, func(Parcel) error { return nil })
		if id, ok := parseID(second); ok {
			if again, _ := parseID(id.Append(nil)); again != id {
				t.Errorf("%q reads as %v, then as %v", second, id, again)
			}
		}
		restorer := NewRestorer()
		if restorer.Apply(0, first) != nil || restorer.Apply(1, second) != nil {
			return
		}
		s, _ := restorer.Finish(nil, 2, epoch, Options{Timeout: time.Second, Match: match, Write: func([]byte) {}, Settle: func(Outcome) error { return nil }})
		s.Expire(time.UnixMilli(never))
		for s.HasReady() {
			_ = s.Release()
		}
		if pending := s.Seal().Pending; pending != 0 {
			t.Errorf("%d originals can never finish", pending)
		}
	})
}

func BenchmarkJoin(b *testing.B) {
	for _, window := range []int{1000, 300_000} {
		b.Run(fmt.Sprint(window, " pending"), func(b *testing.B) {
			s, _ := NewRestorer().Finish(nil, 0, epoch, Options{Timeout: time.Hour, Slack: 4 << 20, Write: func([]byte) {}, Settle: func(Outcome) error { return nil }})
			o := Original{Keys: [][]byte{nil}, Body: make([]byte, 550)}
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				o.Keys[0] = strconv.AppendInt(o.Keys[0][:0], int64(i)*7919%1_000_000, 10)
				s.Add(o)
				if i >= window {
					_, _ = s.Answer(Ticket{Seq: uint64(i - window)}, o.Body[:30])
				}
				if i%5000 == 0 {
					s.Committed(s.Seal(), int64(i), epoch)
				}
			}
		})
	}
}
