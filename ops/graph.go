package ops

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"partitioner/config"
	"partitioner/stream"
)

// A graph is a pipeline as a row of boxes that ends in a fan of destinations.
// It shows names and paths, but no constant, script or URL, which could hold a secret.
type graph struct {
	Chain, Ends []box
}

type box struct {
	Kind, Title string
	Notes       []string
	// Flow is the rate and total of the records that pass.
	Flow string
}

func graphOf(r, earlier stream.Report, between time.Duration) (g graph) {
	flow := func(count func(stream.Report) int64) string {
		return numbers.Sprintf("%.0f/s · %d", float64(count(r)-count(earlier))/between.Seconds(), count(r))
	}
	from := r.Config.From
	g.Chain = append(g.Chain, box{"source", cmp.Or(from.Pattern, strings.Join(from.Topics, ", ")), []string{string(from.Format)},
		flow(func(r stream.Report) int64 { return r.Read })})
	for _, step := range r.Config.Steps {
		g.Chain = append(g.Chain, stepBox(step, r))
	}
	drops := 0
	for _, to := range r.Config.To {
		if to.Drop {
			drops++
		}
	}
	for i, to := range r.Config.To {
		end := box{Kind: "topic", Flow: flow(func(r stream.Report) int64 { return r.Written[i] })}
		switch {
		case to.Drop:
			end.Kind, end.Title, end.Flow = "drop", "nowhere", flow(func(r stream.Report) int64 { return r.Steps.Dropped })
			if drops > 1 { // they share one count
				end.Flow += " in all"
			}
		case to.Directory != nil:
			end.Kind, end.Title = "directory", to.Directory.String()
		default:
			end.Title = to.Topic.String()
		}
		if to.When != nil {
			end.Notes = []string{"when " + describe(*to.When)}
		}
		g.Ends = append(g.Ends, end)
	}
	if r.Config.OnBad == config.DeadLetter {
		g.Ends = append(g.Ends, box{Kind: "bad", Title: r.Config.DeadLetters, Flow: flow(stream.Report.SetAside)})
	}
	return g
}

func describe(e config.Expr) string {
	switch e.Kind {
	case config.ExprPath:
		return e.Written()
	case config.ExprScript:
		return "a script"
	default:
		return "a constant"
	}
}

func stepBox(step config.Step, r stream.Report) box {
	var notes []string
	for _, a := range slices.Concat(step.Partition, step.Set) {
		notes = append(notes, a.Name.Text+" = "+describe(a.Value))
	}
	for _, s := range slices.Concat(step.Remove, step.Keep) {
		notes = append(notes, s.Path.Text)
	}
	named := func(title string, more ...string) box {
		return box{Kind: "step", Title: title, Notes: append(notes, more...)}
	}
	switch {
	case step.Partition != nil:
		return named("partition")
	case step.Set != nil:
		return named("set")
	case step.Remove != nil:
		return named("remove")
	case step.Keep != nil:
		return named("keep")
	case step.Filter != nil:
		return named("filter", describe(*step.Filter))
	case step.Split != nil:
		return named("split", step.Split.Path.Text)
	}
	e := step.Enrich
	b := named("enrich "+e.Name, "by HTTP")
	if e.HTTP == nil {
		b.Notes = []string{e.Request.Topic + " → " + e.Response.Topic}
	}
	for _, event := range slices.SortedFunc(maps.Keys(r.Events), func(a, b stream.Event) int { return cmp.Compare(a.Name, b.Name) }) {
		if event.Step == e.Name {
			b.Notes = append(b.Notes, event.Name+" "+number(r.Events[event]))
		}
	}
	return b
}
