package ops

import (
	"cmp"
	"embed"
	"html/template"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"partitioner/stream"
)

var (
	//go:embed assets
	assets embed.FS
	//go:embed page.html
	pageText string

	numbers      = message.NewPrinter(language.English)
	pageTemplate = template.Must(template.New("page").Funcs(template.FuncMap{"number": number}).Parse(pageText))
)

func number(n int64) string { return numbers.Sprint(n) }

// A page renders the status page. Rates are the change since an earlier view of it.
type page struct {
	replica Replica

	mu            sync.Mutex
	earlier, last sample
}

type sample struct {
	at      time.Time
	reports []stream.Report
}

type pageView struct {
	Replica
	Pipelines []pipelineView
}

type pipelineView struct {
	stream.Report
	State   string
	Running bool
	Graph   graph
	Largest []group
}

type group struct {
	Name    string
	Records int64
	Percent float64
}

func (p *page) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	earlier, now := p.sample()
	view := pageView{Replica: p.replica}
	for i, r := range now.reports {
		slices.Reverse(r.Recent)
		view.Pipelines = append(view.Pipelines, pipelineView{
			Report: r, State: stateOf(r), Running: stateOf(r) == running, Largest: largest(r.Groups),
			Graph: graphOf(r, earlier.reports[i], now.at.Sub(earlier.at)),
		})
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'")
	w.Header().Set("Cache-Control", "no-store")
	_ = pageTemplate.Execute(w, view) // fails only if the browser has gone
}

// sample returns how things stand, and how they stood a moment ago. The first view waits for that moment.
func (p *page) sample() (earlier, now sample) {
	const shortest, longest = 500 * time.Millisecond, 10 * time.Second
	take := func() sample { return sample{time.Now(), p.replica.Reports()} }
	p.mu.Lock()
	defer p.mu.Unlock()
	if now = take(); now.at.Sub(p.last.at) > longest || len(p.last.reports) != len(now.reports) {
		p.last = now
		time.Sleep(shortest)
		now = take()
		now.reports = now.reports[:len(p.last.reports)]
	}
	if now.at.Sub(p.last.at) >= shortest {
		p.earlier, p.last = p.last, now
	}
	return p.earlier, now
}

func largest(counts map[string]int64) (groups []group) {
	const shown = 10
	var total int64
	for _, n := range counts {
		total += n
	}
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
	for _, name := range names[:min(len(names), shown)] {
		groups = append(groups, group{name, counts[name], 100 * float64(counts[name]) / float64(total)})
	}
	return groups
}
