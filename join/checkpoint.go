package join

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"partitioner/internal/wire"
)

// A Checkpoint is committed with a set's records, as the offset of its log and that offset's metadata.
type Checkpoint struct {
	// Floor is the offset to restore from. Once it has committed, the log below it may be deleted.
	Floor int64 `json:"-"`
	// Next is the sequence number of the next original.
	Next    uint64 `json:"next"`
	Pending int    `json:"pending"`
	// Mode is the caller's word for how responses reach these originals.
	Mode string `json:"mode"`

	written int64 // the log's count when it was sealed
}

type storedCheckpoint struct {
	Version int `json:"join"`
	Checkpoint
}

// Metadata returns the text to commit beside Floor.
func (c Checkpoint) Metadata() string {
	text, _ := json.Marshal(storedCheckpoint{version, c}) // numbers and a string always encode
	return string(text)
}

// IsCheckpoint reports whether a committed offset's metadata is a checkpoint, of any version.
func IsCheckpoint(metadata string) bool { return strings.HasPrefix(metadata, `{"join":`) }

// ParseCheckpoint reads a committed offset and its metadata.
func ParseCheckpoint(offset int64, metadata string) (Checkpoint, error) {
	stored := storedCheckpoint{Floor: offset}
	err := json.Unmarshal([]byte(metadata), &stored)
	if err == nil || stored.Version > version {
		err = checkVersionNumber(stored.Version)
	}
	if err != nil {
		return Checkpoint{}, fmt.Errorf("cannot read the checkpoint: %w", err)
	}
	return stored.Checkpoint, nil
}

// IsDirty reports whether Seal has anything new to commit.
func (s *Set) IsDirty() bool { return s.log.hasUnsent() || s.log.floor() != s.sealed }

// Seal writes the records that are still due, and returns the checkpoint to commit with them.
func (s *Set) Seal() Checkpoint {
	s.applyOrder()
	s.log.sweep()
	s.moveStragglers()
	s.log.flush()
	if len(s.entries) > 2*s.pending {
		s.entries = slices.DeleteFunc(s.entries, func(e entry) bool { return e.result == finished })
	}
	if s.pending == 0 && cap(s.entries) > maxIdleEntries {
		s.entries, s.order, s.matches = nil, newOrder(), map[string][]uint64{}
	}
	s.sealed = s.log.floor()
	return Checkpoint{Floor: s.sealed, Next: s.next, Pending: s.pending, written: s.log.written}
}

// maxIdleEntries is how much room an empty set keeps, so that a past backlog is not paid for for ever.
const maxIdleEntries = 1 << 16

// Committed reports that a checkpoint was committed, which starts the timeouts of the
// originals sealed with it. end is the offset after the log's last record, or 0 if none was written.
func (s *Set) Committed(c Checkpoint, end int64, now time.Time) {
	s.log.end = max(s.log.end, end+s.log.written-c.written) // commit markers take offsets too
	s.start(c.Next, now)
}

// maxMovedPerSeal keeps one transaction small when a great many originals have become stragglers at once.
const maxMovedPerSeal = 4 << 20

// moveStragglers logs the oldest originals again while most of the log behind them is finished
// business, so that neither restoring nor memory grows with the traffic that has passed them.
func (s *Set) moveStragglers() {
	l := &s.log
	for i, before := 0, l.length; i < len(l.blocks)-1 && l.length-before < maxMovedPerSeal; i++ {
		b := l.blocks[i]
		if before-b.position <= 2*l.live+s.options.Slack {
			return
		}
		for r := wire.NewReader(b.data); r.Len() > 0 && l.blocks[i].users > 0; {
			start := len(b.data) - r.Len()
			if o := readOp(&r); o.code == opAdd {
				if e := s.find(o.ticket.Seq); e != nil && e.original.block == l.first+uint32(i) && int(e.original.start) == start {
					s.move(e, &o)
				}
			}
		}
	}
}

func (s *Set) move(e *entry, add *op) {
	response := s.responseOf(e)
	s.log.forget(e)
	add.deadline = e.deadline
	e.original = s.log.keep(s.log.append(add))
	if e.result != waiting {
		e.response = s.log.hold(e.seq, e.result, response)
	}
}
