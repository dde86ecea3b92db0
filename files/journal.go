package files

import (
	"encoding/json"
	"slices"
	"sync"

	"partitioner/files/store"
)

// A Checkpoint is what a sink needs committed, all or nothing.
type Checkpoint struct {
	// Offset is where the next owner starts to read, and Metadata goes with it.
	Offset   int64
	Metadata string
	Entries  []Entry

	committed chan struct{}
}

// A doneList stands for a list of marks in the manifest topic.
type doneList struct {
	ticket       string
	last         int64
	pieces, size int
}

// A journal gathers the entries for the next checkpoint, from the worker and from the publisher.
type journal struct {
	prefix string

	mu        sync.Mutex
	owner     store.Ticket // with the last sequence number given out
	entries   []Entry
	committed chan struct{} // closed once entries are
	lists     []doneList
	listBytes int
}

func newJournal(source Source, owner store.Ticket) *journal {
	j := &journal{prefix: source.keyPrefix(), owner: owner, committed: make(chan struct{})}
	j.put(ownerKey, manifest{Owner: &owner})
	return j
}

func (j *journal) put(key string, m manifest) {
	m.Version = manifestVersion
	value, _ := json.Marshal(m) // numbers, strings and bytes always marshal
	j.entries = append(j.entries, Entry{Key: []byte(j.prefix + key), Value: value})
}

func (j *journal) erase(key string) {
	j.entries = append(j.entries, Entry{Key: []byte(j.prefix + key)})
}

func (j *journal) putList(ticket store.Ticket, done marks) {
	list := doneList{ticket: ticket.String(), last: done.last, size: len(done.data)}
	for piece := range slices.Chunk(done.data, pieceSize) {
		j.put(doneKey(list.ticket, list.pieces), manifest{Last: done.last, Marks: piece})
		list.pieces++
	}
	j.keepList(list)
}

func (j *journal) keepList(list doneList) {
	j.lists = append(j.lists, list)
	j.listBytes += list.size
}

func (j *journal) eraseList(list doneList) {
	for piece := range list.pieces {
		j.erase(doneKey(list.ticket, piece))
	}
}

func (j *journal) nextTicket() store.Ticket {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.owner.Sequence++
	return j.owner
}

// staged records files. The channel is closed once they may be published.
func (j *journal) staged(files []*stagedFile) <-chan struct{} {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, f := range files {
		j.put(fileKey(f.file.Ticket.String()), manifest{Store: f.to.store.String(), File: &f.file})
		j.putList(f.file.Ticket, f.marks)
		f.marks.data = nil
	}
	return j.committed
}

func (j *journal) published(files []*stagedFile) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, f := range files {
		j.erase(fileKey(f.file.Ticket.String()))
	}
}

// backlog returns the number of entries that wait for a checkpoint, and the bytes of marks that a new owner would load.
func (j *journal) backlog() (entries, listBytes int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return len(j.entries), j.listBytes
}

// seal returns the checkpoint at an offset, with the dead letters since the last one.
func (j *journal) seal(offset int64, setAside marks) Checkpoint {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(setAside.data) > 0 && setAside.last >= offset {
		j.owner.Sequence++
		j.putList(j.owner, setAside)
	}
	j.lists = slices.DeleteFunc(j.lists, func(list doneList) bool {
		if list.last < offset {
			j.eraseList(list)
			j.listBytes -= list.size
		}
		return list.last < offset
	})
	checkpoint := Checkpoint{Offset: offset, Metadata: metadataOf(j.owner.Task), Entries: j.entries, committed: j.committed}
	j.entries, j.committed = nil, make(chan struct{})
	return checkpoint
}
