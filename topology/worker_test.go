package topology

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"partitioner/sqljoin"
)

// A replay names one child, which must pick one record out of every split on its way.
func TestProcessChildPicksOneRecord(t *testing.T) {
	const enrich = "- enrich: {name: %[1]s, request: {topic: %[1]s.q, fields: {n: /n}}, response: {topic: %[1]s.a}}\n"
	r := newRig(t, fromJSON+"steps:\n- split: {path: /}\n"+fmt.Sprintf(enrich, "a")+"- split: {path: /l}\n"+fmt.Sprintf(enrich, "b")+"to: {topic: out}")
	m, second := message(`[{"l":[1,2]},{"l":[3,4,5]}]`), r.pipeline.NewWorker()
	// leaves returns the child number of each record that reaches the second enrich.
	leaves := func(child int) map[int64]int {
		first, err := r.ProcessChild(t.Context(), m, child)
		if err != nil {
			t.Fatal(err)
		}
		found := map[int64]int{}
		for _, fork := range first.Forks {
			second.Reset()
			effects, err := second.Resume(t.Context(), m, &fork, "id")
			if err != nil {
				t.Fatal(err)
			}
			for _, leaf := range effects.Forks {
				value, _ := leaf.Record.Child("value")
				found[value.Int()] = leaf.Child
			}
		}
		return found
	}
	all := leaves(Whole)
	if len(all) != 5 || len(leaves(1)) != 3 {
		t.Fatalf("got %v, and %v for child 1", all, leaves(1))
	}
	for value, child := range all {
		if got := leaves(child); len(got) != 1 || got[value] != child {
			t.Errorf("child %d gives %v, want only %d", child, got, value)
		}
	}
}

func TestWorkersShareAPipeline(t *testing.T) {
	r := newRig(t, "from: {topic: in}\n"+oneStep(`remove: [//ssn]}, {set: {/c: {value: {a: ["\u00e9\n"]}}, /s: {script: 'string(record.order_id)'}}}, {keep: [/c, /s]`))
	var group sync.WaitGroup
	for n := range 4 {
		m, own := r.avroMessage(orderSchema, order(n, 1)), &rig{Worker: r.pipeline.NewWorker(), t: t}
		group.Go(func() {
			for range 100 {
				expect(t, own.show(m, valueOf), strings.Replace(`{"c":{"a":["é\n"]},"s":"N"}`, "N", fmt.Sprint(n), 1))
			}
		})
	}
	if group.Wait(); r.pipeline.Counts().Removed[0].Matches != 400 {
		t.Errorf("got %+v", r.pipeline.Counts())
	}
}

func TestARowOfAQueryIsReplayedAlone(t *testing.T) {
	sql := enrichStep("join: sql, sql: SELECT * FROM enrichment")
	second := strings.Replace(enrichStep(""), "name: e", "name: f", 1)
	for _, steps := range [][]string{{sql, second}, {sql, "{split: {path: /l}}", second}} {
		r, m := newRig(t, pipelineOf(fromJSON, steps...)), message(`{}`)
		var rows []sqljoin.Row
		for _, text := range []string{`{"id":1,"l":[{"id":1}]}`, `{"id":2,"l":[{"id":2}]}`} {
			value, _ := parseConstant(text)
			rows = append(rows, sqljoin.Row{Value: value})
		}
		leaves := func(child int) []Fork {
			first, err := r.ProcessChild(t.Context(), m, child)
			if err != nil {
				t.Fatal(err)
			}
			effects, err := r.pipeline.NewWorker().resumeRows(t.Context(), m, &first.Forks[0], "id", rows)
			if err != nil {
				t.Fatal(err)
			}
			return effects.Forks
		}
		all := leaves(Whole)
		if len(all) != len(rows) {
			t.Fatalf("got %d records", len(all))
		}
		for i, leaf := range all {
			again := leaves(leaf.Child)
			if id, _ := again[0].Record.Child("id"); len(again) != 1 || id.Int() != int64(i+1) {
				t.Errorf("child %d gives %d records, from id %d", leaf.Child, len(again), id.Int())
			}
		}
	}
}
