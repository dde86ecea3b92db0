package files

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"partitioner/files/store"
)

// An Entry is a record of the manifest topic, which is compacted. A nil Value deletes the key.
//
// Keys start with TOPIC/PARTITION/ and go on with one of:
//
//	owner            the task's id and the generation of its last owner
//	file/TICKET      a staged file that may not be published yet
//	done/TICKET/N    piece N of the marks of a file, or of dead letters, until the committed offset passes them
type Entry struct{ Key, Value []byte }

const (
	manifestVersion = 1
	// metadataPrefix starts the committed offset's metadata. The version and the task's id follow.
	metadataPrefix = "files/"
	// pieceSize keeps an entry well below the size that brokers take by default.
	pieceSize = 256 << 10
)

// A manifest is the value of an Entry.
type manifest struct {
	Version int           `json:"version"`
	Owner   *store.Ticket `json:"owner,omitempty"`
	Store   string        `json:"store,omitempty"`
	File    *store.File   `json:"file,omitempty"`
	// Last is the highest offset among the marks of all pieces.
	Last  int64  `json:"last,omitempty"`
	Marks []byte `json:"marks,omitempty"`
}

func (s Source) keyPrefix() string { return s.Topic + "/" + strconv.Itoa(int(s.Partition)) + "/" }

const ownerKey = "owner"

func fileKey(ticket string) string { return "file/" + ticket }

func doneKey(ticket string, piece int) string { return "done/" + ticket + "/" + strconv.Itoa(piece) }

func metadataOf(task uint64) string {
	return fmt.Sprintf("%s%d %x", metadataPrefix, manifestVersion, task)
}

// A History is what the manifest topic says of one source partition.
type History struct {
	source Source
	prefix string
	// values are parsed into manifests only at the end, since most get deleted on the way.
	values    map[string][]byte
	manifests map[string]manifest
}

// NewHistory returns an empty history.
func NewHistory(source Source) *History {
	return &History{source: source, prefix: source.keyPrefix(), values: map[string][]byte{}}
}

// Apply takes the next committed record of the manifest topic, which it does not keep. It ignores those of other partitions.
func (h *History) Apply(entry Entry) {
	switch key, ours := strings.CutPrefix(string(entry.Key), h.prefix); {
	case ours && entry.Value == nil:
		delete(h.values, key)
	case ours:
		h.values[key] = bytes.Clone(entry.Value)
	}
}

func (h *History) parse() error {
	h.manifests = map[string]manifest{}
	for key, value := range h.values {
		var m manifest
		err := json.Unmarshal(value, &m) // reads the version even if other fields have changed type
		if m.Version > manifestVersion {
			return fmt.Errorf("manifest %s%s has version %d, and this release reads version %d: upgrade partitioner", h.prefix, key, m.Version, manifestVersion)
		}
		if err != nil || m.Version != manifestVersion {
			return fmt.Errorf("the record with key %s%s in the manifest topic is not a manifest", h.prefix, key)
		}
		h.manifests[key] = m
		delete(h.values, key)
	}
	return nil
}

// owner returns the last owner, if there has been one.
func (h *History) owner() (store.Ticket, bool) {
	if m := h.manifests[ownerKey]; m.Owner != nil {
		return *m.Owner, true
	}
	return store.Ticket{}, false
}

// staged returns the files that were committed, and may not be published, in order of their names.
func (h *History) staged() []manifest {
	files := slices.DeleteFunc(slices.Collect(maps.Values(h.manifests)), func(m manifest) bool { return m.File == nil })
	slices.SortFunc(files, func(a, b manifest) int { return strings.Compare(a.File.Path, b.File.Path) })
	return files
}

// eachList visits the lists of marks, with their pieces joined.
func (h *History) eachList(visit func(list doneList, marks []byte) error) error {
	for key, first := range h.manifests {
		ticket, _, _ := strings.Cut(strings.TrimPrefix(key, "done/"), "/")
		if key != doneKey(ticket, 0) {
			continue
		}
		list, joined := doneList{ticket: ticket, last: first.Last}, []byte(nil)
		for piece := first; piece.Marks != nil; piece = h.manifests[doneKey(ticket, list.pieces)] {
			joined, list.pieces = append(joined, piece.Marks...), list.pieces+1
		}
		list.size = len(joined)
		if err := visit(list, joined); err != nil {
			return fmt.Errorf("manifest %s%s: %w", h.prefix, key, err)
		}
	}
	return nil
}
