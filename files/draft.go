package files

import (
	"partitioner/files/format"
	"partitioner/files/store"
)

// maxDrafts bounds the open files of one sink.
const maxDrafts = 64

// extendDraft adds a packed chunk to the group's draft, which it begins if it can. It reports false
// if the chunk must be kept some other way: a draft is only a short cut, so its errors are no one's concern.
func (s *Sink) extendDraft(g *group, packer format.Packer, c chunk) bool {
	if len(g.held) > 0 || g.lastSpilled != (extent{}) {
		return false // they come after the draft
	}
	if g.draft == nil && !s.beginDraft(g, packer) || g.draft.Append(c.Data) != nil {
		return false
	}
	g.draftMarks = append(g.draftMarks, c.marks...)
	return true
}

func (s *Sink) beginDraft(g *group, packer format.Packer) bool {
	if s.drafts >= maxDrafts {
		return false
	}
	draft, err := store.BeginDraft(g.to.store, g.to.root)
	if err != nil {
		return false
	}
	if draft.Append(packer.Header()) != nil {
		_ = draft.Close()
		return false
	}
	g.draft = draft
	s.drafts++
	return true
}

func (g *group) closeDraft() {
	if g.draft != nil {
		_ = g.draft.Close() // it is synced, or unwanted
	}
}
