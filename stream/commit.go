package stream

import (
	"errors"
	"maps"
	"time"

	"partitioner/broker"
)

// A chunk is a worker's sealed work. It commits whole or not at all.
type chunk struct {
	worker  *worker
	parcel  *broker.Parcel
	offsets broker.Offsets
	tasks   []*task
	// committed are the processors' callbacks.
	committed []func() error
	tally     tally
}

const (
	smallestChunk     = 64 << 10
	usualChunk        = 10 << 20
	chunkPerPartition = 32 << 10
	// gatherTime is how long a commit waits for the other workers' chunks.
	gatherTime = 3 * time.Millisecond
)

// chunkSize is where the outbox is full. Small chunks stay in the processor's cache, but each partition adds to a commit's cost.
func (w *worker) chunkSize() int {
	return min(max(usualChunk, w.out.box.Partitions()*chunkPerPartition), int(w.session.chunkShare.Load()))
}

func (w *worker) full() bool { return w.out.box.Size() >= w.chunkSize() }

// staysFull reports whether a full outbox cannot make room by compressing early.
func (w *worker) staysFull() bool {
	w.out.box.Squeeze()
	return w.out.box.Size() >= w.chunkSize()*3/4
}

// sealIfDue seals when the interval has ended and the last chunk is back, or at once, waiting for that, when the outbox is full.
func (w *worker) sealIfDue() error {
	full := w.full() && w.staysFull()
	if !full && !w.overdue {
		return nil
	}
	if w.inFlight {
		if !full && len(w.returned) == 0 {
			return nil
		}
		select {
		case c := <-w.returned:
			if err := w.afterCommit(c); err != nil {
				return err
			}
		case <-w.session.ctx.Done():
			return w.session.ctx.Err()
		}
	}
	w.overdue = false
	if len(w.touched) == 0 {
		return nil
	}
	return w.seal()
}

func (w *worker) seal() error {
	c := &chunk{worker: w, offsets: broker.Offsets{}, tasks: w.touched}
	for _, t := range c.tasks {
		// Every input's offset, moved or not: a successor waits on these for this transaction's outcome.
		offsets := broker.Offsets{}
		for _, in := range t.inputs {
			offsets[in.Partition] = broker.Offset{At: in.position}
		}
		committed, err := t.processor.seal(offsets)
		if err != nil {
			return err
		}
		if committed != nil {
			c.committed = append(c.committed, committed)
		}
		maps.Copy(c.offsets, offsets)
		t.touched, t.uncommitted = false, true
	}
	c.parcel, c.tally = w.out.seal(), w.tally
	w.touched, w.tally, w.inFlight = nil, newTally(w.session.pipeline), true
	w.session.chunks <- c // has room for one from each worker
	return nil
}

func (w *worker) afterCommit(c *chunk) error {
	w.inFlight = false
	for _, t := range c.tasks {
		t.uncommitted = false
	}
	for _, committed := range c.committed {
		if err := committed(); err != nil {
			return err
		}
	}
	return nil
}

// commitChunks is the one commit path. A transaction begins only when its content
// is ready, so it is short, and no slow step can make it time out.
func (s *session) commitChunks() error {
	producer, err := s.pipeline.cluster.NewProducer(s.ctx, s.lease)
	if err != nil {
		return err
	}
	defer producer.Close()
	close(s.fenced)
	for {
		select {
		case <-s.ctx.Done():
			return nil
		case first := <-s.chunks:
			if err := s.commit(producer, s.gather(first)); err != nil {
				return err
			}
		}
	}
}

func (s *session) gather(first *chunk) []*chunk {
	chunks := []*chunk{first}
	patience := time.NewTimer(gatherTime)
	defer patience.Stop()
	for len(chunks) < int(s.busyWorkers.Load()) {
		select {
		case c := <-s.chunks:
			chunks = append(chunks, c)
		case <-patience.C:
			return chunks
		}
	}
	return chunks
}

func (s *session) commit(producer *broker.Producer, chunks []*chunk) error {
	p := s.pipeline
	var parcels []*broker.Parcel
	offsets, size := broker.Offsets{}, 0
	for _, c := range chunks {
		parcels, size = append(parcels, c.parcel), size+c.parcel.Size
		maps.Copy(offsets, c.offsets)
	}
	started := time.Now()
	err := producer.Commit(s.ctx, parcels, offsets)
	took := time.Since(started)
	s.paceChunks(size, took)
	if refusal, ok := errors.AsType[*broker.Refusal](err); ok {
		s.progressed.Store(true) // the next attempt knows more, so it need not wait
		return p.refusals.learn(refusal, err)
	}
	if err != nil {
		return err
	}
	s.progressed.Store(true)
	p.meter.commit(chunks, took)
	for _, c := range chunks {
		c.parcel.Release()
		c.worker.returned <- c
	}
	return nil
}

// paceChunks shrinks chunks that a slow or throttled broker could not take within the transaction's time.
func (s *session) paceChunks(size int, took time.Duration) {
	p := s.pipeline
	switch timeout := p.kafka.TransactionTimeout; {
	case took > timeout/3:
		p.chunkLimit.Store(int64(max(size/2, smallestChunk)))
	case took < timeout/10:
		p.chunkLimit.Store(min(2*p.chunkLimit.Load(), int64(p.memory.chunk)))
	}
	s.shareChunks()
}

func (s *session) shareChunks() {
	s.chunkShare.Store(max(s.pipeline.chunkLimit.Load()/int64(max(s.busyWorkers.Load(), 1)), smallestChunk))
}
