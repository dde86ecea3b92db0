package integration

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"partitioner/integration/harness"
)

func TestPartitionChoice(t *testing.T) {
	r := newRoute(t, 12)
	var records []*kgo.Record
	for i := range 300 {
		value := fmt.Sprintf(`{"n":%d,"state":"S%d","site":%q}`, i%12, i%17, []string{"ash", "elm"}[i%2])
		records = append(records, &kgo.Record{Partition: int32(i % 5), Key: fmt.Appendf(nil, "order-%d", i), Value: []byte(value)})
	}
	r.Produce(r.name+"-in", records...)
	r.runToEnd(fromJSON + `steps:
      - partition: {n: /n, state: /state, site: /site}
    to:
      - {also: true, topic: NAME.same}
      - {also: true, topic: NAME.crc, hash: crc32}
      - {also: true, topic: NAME.rekeyed, key: "${state}"}
      - {also: true, topic: NAME.by, partition_by: "${state}"}
      - {also: true, topic: NAME.by-crc, partition_by: "${state}", hash: crc32}
      - {also: true, topic: NAME.exact, partition: "${n}"}
      - {topic: NAME.node, node: "${site}", nodes: {ash: "0,3", elm: 1-2}}`).Succeeds()

	// franz-go's partitioner follows Java's.
	murmur := func(key string, count int) int32 {
		return int32(kgo.StickyKeyPartitioner(nil).ForTopic("").Partition(&kgo.Record{Key: []byte(key)}, count))
	}
	crc := func(key string) int32 { return int32(crc32.ChecksumIEEE([]byte(key)) % 12) }
	outputs := r.Read(r.name + ".*")
	if len(outputs) != 7*len(records) {
		t.Fatalf("%d outputs", len(outputs))
	}
	for _, out := range outputs {
		var n int32
		var state, site string
		if _, err := fmt.Sscanf(string(out.Value), `{"n":%d,"state":%q,"site":%q}`, &n, &state, &site); err != nil {
			t.Fatal(err)
		}
		key := string(out.Key)
		want := map[string]int32{
			".same": murmur(key, 12), ".crc": crc(key), ".rekeyed": murmur(state, 12), ".by": murmur(state, 12), ".by-crc": crc(state), ".exact": n,
			".node": map[string][]int32{"ash": {0, 3}, "elm": {1, 2}}[site][murmur(key, 2)],
		}[strings.TrimPrefix(out.Topic, r.name)]
		if out.Partition != want {
			t.Fatalf("%s %s is in %s[%d], want %d", key, out.Value, out.Topic, out.Partition, want)
		}
	}
}

func TestNullsHeadersAndTimestampsPassThrough(t *testing.T) {
	r := newRoute(t, 1)
	at := time.UnixMilli(1709251200123)
	records := []*kgo.Record{
		{Key: nil, Value: []byte("null")}, {Key: []byte{}, Value: []byte(` { "a" : 1.10 } `)}, {Key: []byte("k"), Value: nil},
		{Key: []byte("k"), Value: []byte("1"), Headers: []kgo.RecordHeader{{Key: "h"}, {Key: "h", Value: []byte{}}, {Key: "", Value: []byte("x")}}},
		{Key: []byte{}, Value: []byte{}},
	}
	for i, record := range records {
		record.Timestamp = at.Add(-time.Duration(i) * time.Minute)
	}
	r.Produce(r.name+"-in", records...)
	r.runToEnd(fromJSON + "to: {topic: NAME.out, create: {config: {retention.ms: -1}}}").Succeeds()
	describe := func(record *kgo.Record) string {
		return fmt.Sprintf("%#v %#v %d", [][]byte{record.Key, record.Value}, append([]kgo.RecordHeader{}, record.Headers...), record.Timestamp.UnixMilli())
	}
	outputs, letters := r.Read(r.name+".out"), r.Read(r.name+".dead-letters")
	if len(outputs) != 4 || len(letters) != 1 || letters[0].Key == nil || letters[0].Value == nil {
		t.Fatalf("%d outputs, and the dead letters %v", len(outputs), letters)
	}
	for i, out := range outputs {
		if describe(out) != describe(records[i]) {
			t.Errorf("got  %s\nwant %s", describe(out), describe(records[i]))
		}
	}
}

func TestNames(t *testing.T) {
	r := newRoute(t, 1)
	for _, name := range []string{"2024/03/01", "a b", strings.Repeat("x", 250), "dead-letters", "a.b", "a_b", "ok", "one-too-many"} {
		r.feed(`{"to":"` + name + `"}`)
	}
	r.feed(`{}`, `{"to":"ok","last":true}`)
	r.runToEnd(fromJSON + "max_new_topics: 4\n    steps: [{partition: {to: /to}}]\n    to: {topic: \"NAME.${to}\"}").Succeeds()
	var names []string
	for _, topic := range r.Topics(r.name + ".") {
		names = append(names, strings.TrimPrefix(topic, r.name+"."))
	}
	if want := []string{"2024_2F03_2F01", "a.b", "a_20b", "dead-letters", "ok"}; !slices.Equal(names, want) {
		t.Errorf("topics %q, want %q", names, want)
	}
	r.expect(".ok", `{"to":"ok"}`, `{"to":"ok","last":true}`)
	if got, want := r.letters("offset", "reason"), []string{"2 name", "3 name", "5 name", "7 name", "8 attribute"}; !slices.Equal(got, want) {
		t.Errorf("dead letters %q, want %q", got, want)
	}
}

func TestTooLargeGoesByReferenceAndReplays(t *testing.T) {
	r := newRoute(t, 1, "max.message.bytes=4000000")
	large := `"` + strings.Repeat("x", 2<<20) + `"`
	r.feed("1", large, "2")
	r.runToEnd(copyAll).Succeeds()
	r.expect(".out", "1", "2")
	if got := r.letters("offset", "reason", "by-reference"); !slices.Equal(got, []string{"1 too_large true"}) {
		t.Errorf("dead letters %q", got)
	}
	r.Start("replay", "-c", r.config(fromJSON+"to: {topic: NAME.roomy, create: {config: {max.message.bytes: 4000000}}}")).Succeeds()
	r.expect(".roomy", large)
}

// A broker refuses a whole batch. Only the record at fault may be set aside, with none of its outputs written.
func TestBrokerRefusals(t *testing.T) {
	r := newRoute(t, 1)
	r.CreateTopic(r.name+".strict", 1, "message.timestamp.before.max.ms=3600000", "cleanup.policy=compact")
	key := []byte("k")
	r.Produce(r.name+"-in", &kgo.Record{Key: key, Value: []byte("1")}, &kgo.Record{Key: key, Value: []byte("2"), Timestamp: time.Now().Add(-time.Hour - 10*time.Second)},
		&kgo.Record{Value: []byte("3")}, &kgo.Record{Key: key, Value: []byte("4")}, &kgo.Record{Key: key, Value: []byte("0"), Timestamp: time.Unix(1, 0)})
	config := r.config(fromJSON + "to: [{topic: NAME.copy, also: true}, {topic: NAME.strict}]")
	replica := r.Start("run", "-c", config)
	r.Collect(2, r.name+".strict")

	limit := "500"
	if _, err := r.Admin.AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: "max.message.bytes", Value: &limit}}, r.name+".strict"); err != nil {
		t.Fatal(err)
	}
	time.Sleep(time.Second) // until the broker applies it
	noise := make([]byte, 2000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	r.Produce(r.name+"-in", &kgo.Record{Key: key, Value: fmt.Appendf(nil, `"%x"`, noise)}, &kgo.Record{Key: key, Value: []byte("5")})
	r.Collect(3, r.name+".strict")
	replica.Terminate().Succeeds()
	r.expect(".strict", "1", "4", "5")
	r.expect(".copy", "1", "4", "5")
	if got, want := r.letters("offset", "reason"), []string{"1 refused", "2 refused", "4 refused", "5 too_large"}; !slices.Equal(got, want) {
		t.Errorf("dead letters %q, want %q", got, want)
	}
}

func TestAbortedInputIsNotRead(t *testing.T) {
	r, random := newRoute(t, 1), harness.Rand(t)
	var producers [2]*kgo.Client
	var open [2][]int
	for i := range producers {
		producers[i] = r.Client(kgo.TransactionalID(r.name+strconv.Itoa(i)), kgo.DefaultProduceTopic(r.name+"-in"),
			kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerLinger(0))
	}
	var committed []int
	end := func(i int, commit bool) {
		if err := producers[i].EndTransaction(t.Context(), kgo.TransactionEndTry(commit)); err != nil {
			t.Fatal(err)
		}
		if commit {
			committed = append(committed, open[i]...)
		}
		open[i] = nil
	}
	// The padding makes transactions straddle many fetches.
	value := func(n int) string { return strconv.Itoa(n) + strings.Repeat(" ", 50_000) }
	for n := range 300 {
		i := random.IntN(2)
		if open[i] == nil {
			_ = producers[i].BeginTransaction() // producing fails if this did
		}
		if err := producers[i].ProduceSync(t.Context(), kgo.StringRecord(value(n))).FirstErr(); err != nil {
			t.Fatal(err)
		}
		if open[i] = append(open[i], n); random.IntN(8) == 0 {
			end(i, random.IntN(2) == 0)
		}
	}
	end(0, true)
	end(1, false)
	r.runToEnd(copyAll + "\nmemory: 16MiB").Succeeds()
	var want []string
	for _, n := range slices.Sorted(slices.Values(committed)) {
		want = append(want, value(n))
	}
	r.expect(".out", want...)
}

func TestOffsetsLostToRetentionStopThePipeline(t *testing.T) {
	r := newRoute(t, 1)
	r.feed("0")
	r.runToEnd(copyAll).Succeeds()
	r.feed("1", "2", "3")
	var below kadm.Offsets
	below.AddOffset(r.name+"-in", 0, 3, -1)
	if _, err := r.Admin.DeleteRecords(t.Context(), below); err != nil {
		t.Fatal(err)
	}
	if replica := r.Start("run", "-c", r.config(copyAll)); replica.Wait() != 1 || !strings.Contains(replica.Log(), "offsets 1 to 2 of") {
		t.Errorf("exit status %d:\n%s", replica.Wait(), replica.Log())
	}
	r.expect(".out", "0")
}

func TestOnBadStop(t *testing.T) {
	r := newRoute(t, 1)
	r.feed("1", "2", "{", "3")
	for range 2 {
		if replica := r.runToEnd("on_bad: stop\n    " + copyAll); replica.Wait() != 1 || !strings.Contains(replica.Log(), "offset 2 of") {
			t.Errorf("exit status %d:\n%s", replica.Wait(), replica.Log())
		}
		r.expect(".out", "1", "2")
	}
	r.runToEnd(copyAll).Succeeds()
	r.expect(".out", "1", "2", "3")
}

func TestAFailingPathShowsNoSecret(t *testing.T) {
	r := newRoute(t, 1)
	r.feed(`{"at":"never"}`)
	failing := fmt.Sprintf(`steps: [{set: {/id: "concat(toDate(/at, 'yyyy'), '${file:%s}')"}}]`+"\n    "+copyAll, harness.File(t, "salt", "pepper123"))
	stopped := r.runToEnd("on_bad: stop\n    " + failing)
	stopped.Wait()
	log := r.runToEnd(failing).Succeeds().Log()
	letter := fmt.Sprintf("%s", r.Collect(1, r.name+".dead-letters")[0].Headers)
	for _, shown := range []string{stopped.Log(), letter + log} {
		if strings.Contains(shown, "pepper123") || !strings.Contains(shown, "${file:") {
			t.Errorf("the secret, or no reference to it, in: %s", shown)
		}
	}
}

func TestTopicsAndPartitionsAddedWhileRunning(t *testing.T) {
	r := newRoute(t, 1)
	r.feed("0")
	// The pattern also matches the dead letters, which must not be read.
	replica := r.Start("run", "-c", r.config(`from: {pattern: "NAME(-.*|.dead-letters)", format: json, start: latest}
    to: {topic: NAME.out}`))
	replica.AwaitLog("assigned")
	r.feed("1", "{")
	if _, err := r.Admin.CreatePartitions(t.Context(), 1, r.name+"-in"); err != nil {
		t.Fatal(err)
	}
	r.Produce(r.CreateTopic(r.name+"-later", 1), kgo.StringRecord("2"))
	r.Produce(r.name+"-in", &kgo.Record{Partition: 1, Value: []byte("3")})
	if got := slices.Sorted(slices.Values(harness.Values(r.Collect(3, r.name+".out")))); !slices.Equal(got, []string{"1", "2", "3"}) {
		t.Errorf("got %q", got)
	}
	replica.Terminate().Succeeds()
	r.expect(".dead-letters", "{")
}

func TestBackfill(t *testing.T) {
	r := newRoute(t, 1)
	noon := time.Now().Add(-24 * time.Hour).Truncate(time.Hour)
	for hour := range 5 {
		r.Produce(r.name+"-in", &kgo.Record{Value: fmt.Append(nil, hour), Timestamp: noon.Add(time.Duration(hour) * time.Hour)})
	}
	pinned := "from: {topic: NAME-in, format: json, nodes: {ash: 0}}\n    to: {topic: NAME.out}"
	for range 2 {
		r.Start("run", "-c", r.config(pinned), "--group", r.name+"-again",
			"--from", noon.Add(time.Hour).Format(time.RFC3339), "--until", noon.Add(3*time.Hour).Format(time.RFC3339)).Succeeds()
		r.expect(".out", "1", "2")
	}
	r.runToEnd(pinned, "--node", "ash").Succeeds()
	r.expect(".out", "1", "2", "0", "1", "2", "3", "4")
}

func TestCompactionIsInheritedOnlyWhereItIsSafe(t *testing.T) {
	r := newRoute(t, 3, "cleanup.policy=compact")
	r.Produce(r.name+"-in", kgo.KeyStringRecord("k", "1"))
	r.runToEnd(fromJSON + "to: [{topic: NAME.same, also: true}, {topic: NAME.rekeyed, key: other}]").Succeeds()
	for suffix, want := range map[string]string{".same": "compact", ".rekeyed": "delete"} {
		described, err := r.Admin.DescribeTopicConfigs(t.Context(), r.name+suffix)
		if err != nil || !slices.ContainsFunc(described[0].Configs, func(c kadm.Config) bool { return c.Key == "cleanup.policy" && c.MaybeValue() == want }) {
			t.Errorf("%s does not have the policy %s (%v)", suffix, want, err)
		}
	}
}
