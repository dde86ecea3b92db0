package files

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"time"

	"partitioner/files/store"
)

// Open returns the sink of a partition that the caller has just taken over. It first publishes
// what the last owner committed, and so waits while a store is down.
//
// history and metadata, that of the committed offset, must be read after the last owner's
// transactions have ended. The sink works in the background until it is closed or ctx ends, and calls wake,
// from there, whenever the answer of Ready, Dirty or Idle may have changed.
func (l *Lake) Open(ctx context.Context, history *History, metadata string, log *slog.Logger, wake func()) (*Sink, error) {
	if strings.HasPrefix(metadata, metadataPrefix) && !strings.HasPrefix(metadata, fmt.Sprint(metadataPrefix, manifestVersion, " ")) {
		return nil, fmt.Errorf("the committed offset is marked %q, which this release cannot read: upgrade partitioner", metadata)
	}
	if err := history.parse(); err != nil {
		return nil, err
	}
	owner, known := history.owner()
	if !known {
		if strings.HasPrefix(metadata, metadataPrefix) {
			log.Warn("the manifests of this partition are gone; unless its last owner stopped cleanly, records may be written twice")
		}
		owner.Task = rand.Uint64()
	}
	// The clock keeps names apart even if the manifest topic is put back to an earlier state.
	owner.Generation = max(owner.Generation+1, uint64(time.Now().UnixMilli()))
	journal := newJournal(history.source, owner)

	lost, err := l.finishStaged(ctx, history, journal, log)
	if err != nil {
		return nil, err
	}
	sink := &Sink{
		lake: l, log: log, journal: journal,
		groups:  map[groupKey]*group{},
		outlets: make([]outlet, len(l.destinations)),
	}
	for i, d := range l.destinations {
		sink.outlets[i] = outlet{destination: d, byAge: list.New()}
	}
	// Whoever resets a group's offsets clears their metadata, and wants the records written again.
	rewound := metadata != metadataOf(owner.Task)
	err = history.eachList(func(list doneList, marks []byte) error {
		if rewound || lost[list.ticket] {
			journal.eraseList(list)
			return nil
		}
		journal.keepList(list)
		return sink.finished.include(marks, list.last)
	})
	if err != nil {
		return nil, err
	}
	l.budget.sinks.Add(1)
	sink.share = l.budget.memoryShare()
	sink.publisher = startPublisher(ctx, sink, history.source, owner, wake)
	return sink, nil
}

// finishStaged publishes the files that were committed, and returns the tickets of those that are gone.
// The committed offset has not passed their records, so they are simply written again.
func (l *Lake) finishStaged(ctx context.Context, history *History, journal *journal, log *slog.Logger) (map[string]bool, error) {
	lost := map[string]bool{}
	for _, m := range history.staged() {
		err := errors.New("no destination is in that store any more")
		target, configured := l.storeNamed(m.Store)
		if configured {
			err = publish(ctx, target, *m.File)
		}
		ticket := m.File.Ticket.String()
		if !configured || errors.Is(err, store.ErrLost) {
			log.Warn("writing the records of a committed file again", "store", m.Store, "file", m.File.Path, "cause", err)
			lost[ticket] = true
		} else if err != nil {
			return nil, err
		}
		journal.erase(fileKey(ticket))
	}
	return lost, nil
}
