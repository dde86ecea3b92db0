package integration

import (
	"encoding/hex"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"partitioner/integration/harness"
)

const registryCopyPipeline = `
kafka:
  brokers: ${env:BROKERS}
registry:
  url: ${env:REGISTRY}
pipelines:
  - name: ${env:IN}
    from:
      topic: ${env:IN}
    steps:
      - partition:
          n: /n
    to:
      topic: ${env:IN}.out
      key: ${n}
`

// registryCopy prepares that pipeline, with a registry in which id 1 is Avro and id 2 Protobuf.
func registryCopy(t *testing.T) (k *harness.Kafka, fake *srfake.Registry, in, config string) {
	t.Parallel()
	k, fake = harness.SharedKafka(t), harness.Registry(t)
	in = k.CreateTopic(k.Name("registry"), 1)
	k.Env = append(k.Env, "REGISTRY="+fake.URL(), "IN="+in)
	fake.SeedSchema(in+"-value", 1, 1, sr.Schema{Schema: `{"type":"record","name":"N","fields":[{"name":"n","type":"int"}]}`})
	fake.SeedSchema("nested", 1, 2, sr.Schema{Type: sr.TypeProtobuf, Schema: `syntax = "proto3";
		message First { int32 n = 1; } message Second { message Nested { int32 n = 2; } }`})
	return k, fake, in, harness.File(t, "c.yaml", registryCopyPipeline)
}

func hexBytes(t *testing.T, text string) []byte {
	data, err := hex.DecodeString(strings.NewReplacer(" ", "", "-", "").Replace(text))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestFramingGoodAndBad(t *testing.T) {
	k, fake, in, config := registryCopy(t)
	schema, _ := fake.GetSchema(in+"-value", 1)
	k.Produce(in, &kgo.Record{Value: []byte{2}, Headers: []kgo.RecordHeader{{Key: "__value_schema_id", Value: hexBytes(t, "01"+schema.GUID)}}})
	for _, value := range []string{
		"00 00000001 04", "00 00 01", "00 00000063 04", "00 00000001 06",
		"00 00000002 00 0804", "00 00000002 0200 0805", "00 00000002 040200 1006", "00 00000002 0201 0807", "00 00000002 020a 0807",
	} {
		k.Produce(in, &kgo.Record{Value: hexBytes(t, value)})
	}
	k.Start("run", "--until-end", "-c", config).Succeeds()

	var keys []string
	for _, record := range k.Read(in + ".out") {
		keys = append(keys, string(record.Key))
	}
	if dead := k.Read(in + ".dead-letters"); !slices.Equal(keys, []string{"1", "2", "3", "4", "5", "6"}) || len(dead) != 4 {
		t.Errorf("outputs %v and %d dead letters, want 1 to 6 and 4", keys, len(dead))
	}
}

func TestTheRegistryIsAwayAndThenRefuses(t *testing.T) {
	k, fake, in, config := registryCopy(t)
	var away, refusing atomic.Bool
	away.Store(true)
	refusing.Store(true)
	fake.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case away.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case refusing.Load() && r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/versions"):
			http.Error(w, `{"error_code":409,"message":"incompatible"}`, http.StatusConflict)
		default:
			return false
		}
		return true
	})
	var sent []string
	for n := range byte(50) {
		sent = append(sent, string([]byte{0, 0, 0, 0, 1, 2 * n}))
		k.Produce(in, &kgo.Record{Value: []byte(sent[n])})
	}
	replica := k.Start("run", "--until-end", "-c", config)
	replica.AwaitLog("waiting for the schema registry")
	time.Sleep(harness.Scale(3*time.Second, 30*time.Second))
	away.Store(false)
	replica.AwaitLog(in + ".out-value")
	if early := k.Read(in + ".*"); len(early) > 0 || !replica.Running() {
		t.Fatalf("%d records were written while the registry refused, or the replica stopped", len(early))
	}
	refusing.Store(false)
	replica.Succeeds()
	if got, dead := harness.Values(k.Read(in+".out")), k.Read(in+".dead-letters"); !slices.Equal(got, sent) || len(dead) > 0 {
		t.Errorf("%d outputs of %d, and %d dead letters", len(got), len(sent), len(dead))
	}
}

func TestARefusedTopicGetsNoSubjectInTheRegistry(t *testing.T) {
	k, fake, in, _ := registryCopy(t)
	for n := range byte(3) {
		k.Produce(in, &kgo.Record{Value: []byte{0, 0, 0, 0, 1, 2 * n}})
	}
	config := strings.Replace(registryCopyPipeline, ".out", ".${n}", 1) + "    max_new_topics: 1\n"
	k.Start("run", "--until-end", "-c", harness.File(t, "c.yaml", config)).Succeeds()
	if dead := k.Read(in + ".dead-letters"); len(dead) != 2 || !fake.SubjectExists(in+".0-value") || fake.SubjectExists(in+".1-value") {
		t.Errorf("%d dead letters, want 2, and a subject for the first topic alone", len(dead))
	}
}

func TestAWrongRegistryAddressStopsWithOneMessage(t *testing.T) {
	k, fake, in, config := registryCopy(t)
	k.Env = append(k.Env, "REGISTRY="+strings.Replace(fake.URL(), "//", "//app:s3cret-marker@", 1)+"/wrong")
	k.Produce(in, &kgo.Record{Value: hexBytes(t, "00 00000001 02")})
	replica := k.Start("run", "--until-end", "-c", config)
	if status, log := replica.Wait(), replica.Log(); status != 1 || strings.Count(log, "check registry.url") != 1 || strings.Contains(log, "s3cret-marker") {
		t.Errorf("status %d, log:\n%s", status, log)
	}
	if written := k.Read(in + ".*"); len(written) > 0 {
		t.Errorf("%d outputs or dead letters", len(written))
	}
}
