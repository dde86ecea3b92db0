package files

import (
	"container/list"
	"log/slog"
	"slices"
	"strings"
	"time"

	"partitioner/files/format"
	"partitioner/record"
	"partitioner/topology"
)

// A Sink writes the records of one source partition. One goroutine at a time may use it.
// After an error other than a *topology.BadRecord, close it and open another.
type Sink struct {
	lake      *Lake
	log       *slog.Logger
	journal   *journal
	publisher *publisher
	scratch   scratch

	outlets []outlet
	groups  map[groupKey]*group
	// memory is what the open groups hold, and share what they may.
	memory, share int64
	drafts        int // of open groups
	// scratchFailed is when a spill last failed.
	scratchFailed time.Time

	finished finished
	setAside marks
	// uncommitted counts the checkpoints that are sealed but not committed.
	uncommitted int

	added          []addedRow
	packed, buffer []byte
}

// An outlet is a destination with what one sink has open for it.
type outlet struct {
	*destination
	byAge *list.List // of *group; older groups have lower first offsets too
	// layout is that of schema, the last one seen.
	schema *record.Schema
	layout format.Layout
	// recent is a shortcut to groups, by the last byte of a directory. Those that have rolled are out of date.
	recent [16]*group
}

func (o *outlet) oldest() *group {
	if front := o.byAge.Front(); front != nil {
		return front.Value.(*group)
	}
	return nil
}

// An addedRow has its bytes in a group's tail, and is not counted there yet.
type addedRow struct {
	group        *group
	start, size  int
	part, outlet int
}

// Finished reports whether an earlier owner has published the message at an offset, or set it
// aside. Ask for each message, in order, and pass those that are not finished to Add or SetAside.
func (s *Sink) Finished(offset int64) bool { return s.finished.has(offset, whole) }

// SetAside notes that the message at an offset has become a dead letter, which the next checkpoint is committed with.
func (s *Sink) SetAside(offset int64) { s.setAside.add(offset, whole) }

// Add takes all the outputs of the message at an offset. If one of them does not
// fit its format, it takes none and returns a *topology.BadRecord.
func (s *Sink) Add(offset int64, outputs []topology.Output) error {
	s.added = s.added[:0]
	for i := range outputs {
		if s.finished.has(offset, i+1) {
			continue
		}
		part := i + 1
		if len(outputs) == 1 {
			part = whole
		}
		if err := s.appendRow(offset, part, &outputs[i]); err != nil {
			s.takeBack()
			return err
		}
	}
	for i := range s.added {
		row := &s.added[i]
		g := row.group
		g.marks.add(offset, row.part)
		g.tail.Rows++
		g.rows++
		g.input += int64(row.size)
	}
	for i := range s.added {
		if err := s.settle(s.added[i].group); err != nil {
			return err
		}
	}
	if s.memory > s.share {
		s.freeMemory()
	}
	return nil
}

func (s *Sink) appendRow(offset int64, part int, output *topology.Output) (err error) {
	to := &s.outlets[output.Destination.Index]
	if to.layout == nil || to.schema != output.Schema {
		to.schema, to.layout = output.Schema, to.format.Layout(output.Schema)
		clear(to.recent[:])
	}
	recent := &to.recent[int(output.Directory[len(output.Directory)-1])%len(to.recent)]
	g := *recent
	if g == nil || g.place == nil || g.directory != output.Directory {
		g = s.groups[groupKey{to.layout, output.Directory}]
	}
	if g == nil {
		if err := to.admits(output.Directory); err != nil {
			return &topology.BadRecord{Reason: topology.BadName, Message: err.Error()}
		}
		g = &group{
			groupKey: groupKey{to.layout, strings.Clone(output.Directory)}, to: to.destination, line: to.byAge,
			first: offset, deadline: time.Now().Add(to.roll.Every), measureAt: int64(to.roll.Size),
		}
		s.groups[g.groupKey], g.place = g, to.byAge.PushBack(g)
	}
	*recent = g
	start := len(g.tail.Data)
	data, err := g.layout.AppendRow(g.tail.Data, output.Record)
	s.added = append(s.added, addedRow{})
	row := &s.added[len(s.added)-1] // filled in place, since copying a fresh struct stalls the processor
	row.group, row.start, row.size, row.part, row.outlet = g, start, len(data)-start, part, output.Destination.Index
	if err != nil {
		return &topology.BadRecord{Reason: topology.Unencodable, Message: "cannot write the record to a file: " + err.Error()}
	}
	g.tail.Data = data
	return nil
}

// takeBack removes the rows of a message that turned out bad, and the groups that only it had opened.
func (s *Sink) takeBack() {
	for _, row := range slices.Backward(s.added) {
		g := row.group
		g.tail.Data = g.tail.Data[:row.start]
		if g.rows == 0 && g.place != nil {
			s.remove(g)
			clear(s.outlets[row.outlet].recent[:]) // or it would keep the group's memory
		}
	}
}

// settle packs and rolls a group that has grown, as its size demands.
func (s *Sink) settle(g *group) error {
	if g.place == nil {
		return nil // rolled for an earlier row of the same message
	}
	if len(g.tail.Data) >= blockSize {
		s.cutBlock(g)
	}
	s.charge(g)
	full, err := g.isFull(&s.scratch)
	if full {
		s.roll(g)
	}
	return err
}

func (s *Sink) remove(g *group) {
	delete(s.groups, g.groupKey)
	g.line.Remove(g.place)
	g.place = nil
	s.memory -= g.charged
	if g.draft != nil {
		s.drafts--
	}
}

func (s *Sink) roll(g *group) {
	s.remove(g)
	s.publisher.enqueue(g)
}

// oldest returns the open group with the lowest first offset, or nil.
func (s *Sink) oldest() (oldest *group) {
	for i := range s.outlets {
		if g := s.outlets[i].oldest(); g != nil && (oldest == nil || g.first < oldest.first) {
			oldest = g
		}
	}
	return oldest
}

// maxListBytes bounds the marks that a new owner loads, and so how far back it reads.
const maxListBytes = 32 << 20

// Tick rolls the groups whose time is up, and returns any failure of the work in the background.
func (s *Sink) Tick(now time.Time) error {
	for i := range s.outlets {
		for g := s.outlets[i].oldest(); g != nil && !now.Before(g.deadline); g = s.outlets[i].oldest() {
			s.roll(g)
		}
	}
	// The oldest group is what keeps both marks and scratch space from being freed.
	if g := s.oldest(); g != nil && g.first < s.publisher.lowestOffset(g.first+1) {
		if _, listBytes := s.journal.backlog(); listBytes > maxListBytes || s.scratch.size() > s.lake.budget.scratchShare() {
			s.roll(g)
		}
	}
	if s.share = s.lake.budget.memoryShare(); s.memory > s.share {
		s.freeMemory()
	}
	return s.publisher.err()
}

// Flush rolls every group. Keep committing checkpoints until the sink is Idle.
func (s *Sink) Flush() {
	for g := s.oldest(); g != nil; g = s.oldest() {
		s.roll(g)
	}
}

// maxWaitingInput is how far reading may run ahead of a slow store.
const maxWaitingInput = 512 << 20

// Ready reports whether the sink wants more messages.
func (s *Sink) Ready() bool {
	return s.publisher.memory.Load() < s.share && s.publisher.input.Load() < maxWaitingInput
}

// Dirty reports whether the sink needs a checkpoint, though it may have had no message since the last.
func (s *Sink) Dirty() bool {
	entries, _ := s.journal.backlog()
	return entries > 0
}

// Idle reports whether every record is published, and the last checkpoint that says so is committed.
func (s *Sink) Idle() bool {
	return len(s.groups) == 0 && s.publisher.idle() && !s.Dirty() && s.uncommitted == 0
}

// Seal returns the next checkpoint. position is the offset of the first message that the sink has not been given.
func (s *Sink) Seal(position int64) Checkpoint {
	if g := s.oldest(); g != nil {
		position = min(position, g.first)
	}
	setAside := s.setAside
	s.setAside = marks{}
	s.uncommitted++
	return s.publisher.seal(position, setAside)
}

// Committed tells the sink that a checkpoint is committed, which lets it publish the files in it.
func (s *Sink) Committed(checkpoint Checkpoint) {
	s.uncommitted--
	close(checkpoint.committed)
}

// Close drops what is unpublished. The next owner reads it again, and removes what was staged.
func (s *Sink) Close() {
	s.publisher.stop()
	s.scratch.close()
	for _, g := range s.groups {
		g.closeDraft()
	}
	s.lake.budget.sinks.Add(-1)
}
