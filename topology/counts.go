package topology

import "sync/atomic"

// Counts tell what became of records that had no output, and what each remove path matched.
// A message that is processed again, as after an aborted transaction, counts again.
type Counts struct {
	Filtered, Dropped, EmptySplits int64
	Removed                        []PathCount
}

// A PathCount is how many values a path has matched.
type PathCount struct {
	Path    string
	Matches int64
}

// A tally has these counts, and then one for each remove path.
const (
	filtered = iota
	dropped
	emptySplits
	firstRemovePath
)

// counters are striped, so that workers do not contend for a cache line.
type counters struct {
	removePaths []string
	stripes     [16][]atomic.Int64
	nextStripe  atomic.Uint32
}

func (c *counters) size() int { return firstRemovePath + len(c.removePaths) }

func (c *counters) allocate() {
	const padding = 16
	for i := range c.stripes {
		c.stripes[i] = make([]atomic.Int64, c.size()+padding)
	}
}

func (c *counters) stripe() []atomic.Int64 {
	return c.stripes[c.nextStripe.Add(1)%uint32(len(c.stripes))]
}

func (c *counters) sum(index int) (total int64) {
	for _, stripe := range c.stripes {
		total += stripe[index].Load()
	}
	return total
}

// Counts returns the totals of all workers so far. Each path is listed once.
func (p *Pipeline) Counts() Counts {
	c := &p.counters
	counts := Counts{Filtered: c.sum(filtered), Dropped: c.sum(dropped), EmptySplits: c.sum(emptySplits)}
	listed := map[string]int{}
	for i, path := range c.removePaths {
		if _, again := listed[path]; !again {
			listed[path], counts.Removed = len(counts.Removed), append(counts.Removed, PathCount{Path: path})
		}
		counts.Removed[listed[path]].Matches += c.sum(firstRemovePath + i)
	}
	return counts
}
