package join

import (
	"encoding/binary"
	"sync"

	"partitioner/internal/wire"
)

// log is both the set's memory and its changelog: an operation is encoded once,
// into a block, and the same bytes are written out and read back when the wait ends.
type log struct {
	write  func([]byte)
	blocks []block // from the oldest that anything pending lies in
	first  uint32  // the number of blocks[0]
	sent   int     // how much of the last block has been written
	end    int64   // no record written from now on gets a lower offset

	written int64 // records, since the log was restored
	length  int64 // bytes ever appended
	live    int64 // bytes of them that are pending
	held    int64 // bytes of memory

	runs             []byte // the opDone being gathered
	runStart, runEnd uint64
	lastEnd          uint64
	keys             []byte

	// fetched only keeps the compiler from dropping the reads of fetch.
	fetched byte
}

type block struct {
	data     []byte // nil once nothing pending lies in it
	users    int
	offset   int64 // none of its records has a lower one
	position int64 // the log's length when it began
}

// A place is where an operation lies.
type place struct{ block, start, size uint32 }

const blockSize = 32 << 10

var blockPool = sync.Pool{New: func() any { return new([blockSize]byte) }}

func (l *log) block(p place) *block { return &l.blocks[p.block-l.first] }

func (l *log) read(p place) op {
	r := wire.NewReader(l.block(p).data[p.start:])
	return readOp(&r)
}

// fetch brings the start of each operation into the processor's cache.
func (l *log) fetch(places []place) {
	const line, mostLines = 64, 16
	var sum byte
	for _, p := range places {
		data := l.block(p).data[p.start:][:min(p.size, line*mostLines)]
		for i := 0; i < len(data); i += line {
			sum += data[i]
		}
		sum += data[len(data)-1]
	}
	l.fetched = sum
}

// room returns the last block, after starting a new one if it lacks n bytes.
func (l *log) room(n int) *block {
	if len(l.blocks) > 0 {
		if b := &l.blocks[len(l.blocks)-1]; cap(b.data)-len(b.data) >= n {
			return b
		}
		l.send()
	}
	b := block{offset: l.end, position: l.length}
	if n <= blockSize/4 {
		b.data = blockPool.Get().(*[blockSize]byte)[:0]
	} else {
		b.data = make([]byte, 0, n+maxOverhead)
	}
	l.held += int64(cap(b.data))
	l.blocks, l.sent = append(l.blocks, b), 0
	return &l.blocks[len(l.blocks)-1]
}

func (l *log) append(o *op) place {
	b := l.room(maxOverhead + len(o.keys) + len(o.data))
	if len(b.data) == l.sent {
		b.data = append(b.data, version)
	}
	start := len(b.data)
	b.data = o.append(b.data)
	l.length += int64(len(b.data) - start)
	return l.placeOf(start, len(b.data))
}

func (l *log) placeOf(start, end int) place {
	return place{l.first + uint32(len(l.blocks)-1), uint32(start), uint32(end - start)}
}

// keep and drop count what is pending in each block.
func (l *log) keep(p place) place {
	l.block(p).users++
	l.live += int64(p.size)
	return p
}

func (l *log) drop(p place) {
	if p.size > 0 {
		l.block(p).users--
		l.live -= int64(p.size)
	}
}

func (l *log) forget(e *entry) {
	l.drop(e.original)
	l.drop(e.response)
}

// add logs a new original, and returns its place and its keys as they are stored.
func (l *log) add(t Ticket, o Original) (place, []byte) {
	l.keys = l.keys[:0]
	for _, key := range o.Keys {
		l.keys = wire.AppendBytes(l.keys, key)
	}
	return l.keep(l.append(&op{code: opAdd, ticket: t, keys: l.keys, data: o.Body})), l.keys
}

func (l *log) hold(seq uint64, result Result, response []byte) place {
	return l.keep(l.append(&op{code: opHold, ticket: Ticket{Seq: seq}, result: result, data: response}))
}

// share holds seq with a response that others have too, and returns its place. at is what
// share gave for the one before, if any. The bytes are logged again only in a new record.
func (l *log) share(seq uint64, response []byte, at place) place {
	if b := &l.blocks[len(l.blocks)-1]; at.size > 0 && cap(b.data)-len(b.data) >= maxOverhead {
		l.append(&op{code: opSame, ticket: Ticket{Seq: seq}})
		return l.keep(at)
	}
	l.room(2*maxOverhead + len(response) + min(4*len(response), 1<<20)) // for enough others to be worth the copy
	return l.hold(seq, Answered, response)
}

func (l *log) start(below uint64, deadline int64) {
	l.append(&op{code: opStart, ticket: Ticket{Seq: below}, deadline: deadline})
}

func (l *log) done(seq uint64) {
	if seq != l.runEnd {
		l.endRun()
		l.runStart = seq
	}
	l.runEnd = seq + 1
}

func (l *log) endRun() {
	if l.runEnd > l.runStart {
		l.runs = binary.AppendUvarint(binary.AppendVarint(l.runs, int64(l.runStart-l.lastEnd)), l.runEnd-l.runStart)
		l.lastEnd, l.runStart = l.runEnd, l.runEnd
	}
}

func (l *log) hasUnsent() bool {
	return l.runEnd > l.runStart || len(l.runs) > 0 || len(l.blocks) > 0 && len(l.blocks[len(l.blocks)-1].data) > l.sent
}

// send writes what the last block has gained as one record.
func (l *log) send() {
	if len(l.blocks) == 0 {
		return
	}
	if data := l.blocks[len(l.blocks)-1].data; len(data) > l.sent {
		l.write(data[l.sent:])
		l.sent, l.written, l.end = len(data), l.written+1, l.end+1
	}
}

// flush writes everything, and lets go of the blocks that nothing pending lies in.
func (l *log) flush() {
	if l.endRun(); len(l.runs) > 0 {
		l.append(&op{code: opDone, data: l.runs})
		l.runs, l.lastEnd = l.runs[:0], 0
	}
	l.send()
	l.sweep()
}

func (l *log) sweep() {
	for i := range l.blocks {
		// The last block is kept while anything is pending, or each would hold only one transaction's worth.
		if b := &l.blocks[i]; b.users == 0 && b.data != nil && (i < len(l.blocks)-1 || l.live == 0) {
			l.held -= int64(cap(b.data))
			if cap(b.data) == blockSize {
				blockPool.Put((*[blockSize]byte)(b.data[:blockSize]))
			}
			b.data = nil
		}
	}
	for len(l.blocks) > 0 && l.blocks[0].data == nil {
		l.blocks = l.blocks[1:]
		l.first++
	}
}

// floor returns an offset from which the log holds everything that is pending.
func (l *log) floor() int64 {
	if l.live == 0 {
		return l.end
	}
	return l.blocks[0].offset
}
