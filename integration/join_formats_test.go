package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/linkedin/goavro/v2"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"partitioner/integration/harness"
)

func TestEditedAvroIsJoinedByAnotherProcess(t *testing.T) {
	for format, response := range map[string]struct{ value, want string }{
		"json":     {`{"score":7}`, "map[id:1 score:map[long:7]]"},
		"registry": {"\x00\x00\x00\x00\x02\x0e", "map[id:1 score:7]"},
	} {
		t.Run("with responses in "+format, func(t *testing.T) {
			t.Parallel()
			r, registry := newJoinRig(t, 1), harness.Registry(t)
			r.top, r.from = "registry: {url: '"+registry.URL()+"'}", ""
			registry.SeedSchema(r.in+"-value", 1, 1, sr.Schema{Schema: `{"type":"record","name":"Order","fields":[{"name":"id","type":"int"},{"name":"ssn","type":"string"}]}`})
			registry.SeedSchema(r.responses+"-value", 1, 2, sr.Schema{Schema: `{"type":"record","name":"Risk","fields":[{"name":"score","type":"int"}]}`})
			r.Produce(r.in, &kgo.Record{Value: []byte("\x00\x00\x00\x00\x01\x02\x0csecret")})
			config := r.config("{remove: [/ssn]}", strings.Replace(r.enrich("join: insert"), "response: {", "response: {format: "+format+", ", 1))

			first := r.Start("run", "-c", config)
			request := r.Collect(1, r.requests)[0]
			first.Terminate().Succeeds()
			if state := strings.Join(harness.Values(r.Read(r.name+".risk.*")), ""); strings.Contains(state, "secret") {
				t.Errorf("the state holds %q", state)
			}
			r.Produce(r.responses, &kgo.Record{Key: request.Key, Value: []byte(response.value)})
			r.Start("run", "--until-end", "-c", config).Succeeds()

			out := r.Collect(1, r.out)[0].Value
			schema, _ := registry.GetSchema(r.out+"-value", 1)
			codec, err := goavro.NewCodec(schema.Schema.Schema)
			if err != nil {
				t.Fatal(err)
			}
			if joined, _, err := codec.NativeFromBinary(out[5:]); err != nil || fmt.Sprint(joined) != response.want {
				t.Errorf("got %v, %v; want %s", joined, err, response.want)
			}
		})
	}
}

func TestJoinOfRecordsNearTheSizeLimit(t *testing.T) {
	t.Parallel()
	r := newJoinRig(t, 1)
	for id, size := range []int{0, 990_000, 600_000, 0} {
		r.Produce(r.in, r.order(id, 1, `,"note":"`+strings.Repeat("x", size)+`"`))
	}
	r.respond(func(request *kgo.Record) *kgo.Record {
		response := scored(request)
		if numberAfter(request.Value, "id") == 2 { // too large for the output, once joined
			response.Value = fmt.Appendf(nil, `{"more":%q}`, strings.Repeat("y", 900_000))
		}
		return response
	})
	// The edit makes the state hold each record twice: as edited, and as it came.
	r.Start("run", "--until-end", "-c", r.config("{set: {/copy: /id}}", r.enrich("join: insert"))).Succeeds()
	var ids []int
	for _, record := range r.Read(r.out, r.dead) {
		ids = append(ids, numberAfter(record.Value, "id"))
	}
	if fmt.Sprint(ids) != "[0 1 3 2]" {
		t.Errorf("the outputs and then the dead letters are %v", ids)
	}
}
