package stream

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"

	"partitioner/config"
)

// A budget is one pipeline's share of the memory setting, in bytes. What it does not
// hand out is left to a job's state, the runtime and garbage that awaits collection.
type budget struct {
	total int
	// fetch is what may wait unread, compressed. chunk is what one transaction may carry; another fills meanwhile.
	fetch, chunk int
	workers      int
}

func budgetOf(file *config.File) budget {
	total := int(file.Memory) / len(file.Pipelines)
	return budget{
		total:   total,
		fetch:   max(min(total/16, 32<<20), 256<<10),
		chunk:   max(min(total/16, 16<<20), 256<<10),
		workers: max(total/(16<<20), 1),
	}
}

// tuneRuntime makes the collector work harder as the heap nears the budget. On a single processor it also adds
// a thread, or each answer from a broker would wait for the busy worker's time slice to end.
func tuneRuntime(memory config.Size) {
	if runtime.GOMAXPROCS(0) == 1 && os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(2)
	}
	if os.Getenv("GOGC") == "" {
		pacing.Do(paceCollector)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		const program = 24 << 20 // the pages of the executable, which the collector does not count
		debug.SetMemoryLimit(int64(max(memory-program, memory*3/4)))
	}
}

var pacing sync.Once

// paceCollector sets how much garbage may gather, now and after each collection. Each fetch leaves its buffer as garbage,
// and what lives is mostly bytes, which cost nothing to scan. So the allowance follows the pointers, not the whole heap.
func paceCollector() {
	const leastGarbage, mostPercent = 48 << 20, 140
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(heap)
	live, scanned := heap[0].Value.Uint64(), heap[1].Value.Uint64()
	debug.SetGCPercent(int(min(max(100*max(leastGarbage, 3*scanned)/(live+1), 10), mostPercent)))
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}
