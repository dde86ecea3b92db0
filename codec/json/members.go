package json

import "partitioner/record"

// A run is neighbouring members of one document that are yet to be copied.
type run struct {
	doc        *record.Document // nil if there are none
	start, end uint32
}

// members writes what is between an object's braces.
func (w *writer) members(dst []byte, v record.Value) []byte {
	if base, changes, ok := v.Patched(); ok && source(base) != nil {
		dst = w.patched(dst, base, changes)
	} else if entries, ok := v.Built(); ok {
		for i := 0; i < len(entries) && !w.stopped(dst); i++ {
			dst = w.member(dst, entries[i].Name, entries[i].Value)
		}
	} else {
		for name, child, at := v.Next(0); at != 0 && !w.stopped(dst); name, child, at = v.Next(at) {
			dst = w.member(dst, name, child)
		}
	}
	return w.flush(dst)
}

// member copies v together with its name, if that is the name that it was read with.
func (w *writer) member(dst []byte, name string, v record.Value) []byte {
	if d := source(v); d != nil {
		t, at := tape(d.Tape), v.Position()
		if key := at - scalarWords; t.isMember(at) && t.token(key) == plainToken && string(t.content(d.Data, key)) == name {
			return w.copy(dst, run{d, t.start(key), t.end(at)})
		}
	}
	return append(w.value(append(w.string(w.flush(dst), name), ':'), v), ',')
}

// copy adds members to the pending run if only a comma lies between them, and otherwise starts another.
func (w *writer) copy(dst []byte, members run) []byte {
	if members.doc == w.pending.doc && members.start == w.pending.end+1 {
		w.pending.end = members.end
		return dst
	}
	dst, w.pending = w.flush(dst), members
	return dst
}

func (w *writer) flush(dst []byte) []byte {
	d := w.pending.doc
	if d == nil {
		return dst
	}
	w.pending.doc = nil
	return append(w.span(dst, d, w.pending.start, w.pending.end), ',')
}

// patched copies the runs between the changes to a parsed object.
func (w *writer) patched(dst []byte, base record.Value, changes []record.Change) []byte {
	d := base.Document()
	t := tape(d.Tape)
	unmet := 0         // changes to members that have not been passed
	var changed uint64 // a filter of their names
	for i := range changes {
		if changes[i].Op != record.Add {
			unmet, changed = unmet+1, changed|nameBit(changes[i].Name)
		}
	}
	at, limit := t.children(base.Position())
	for kept := at; kept < limit; kept = at {
		var change *record.Change
		end := t.end(base.Position()) - 1 // of the members that are kept
		for ; unmet > 0 && at < limit; at = t.after(at + scalarWords) {
			if name := text(d, at); changed&nameBit(name) != 0 {
				if change = record.FindChange(changes, name); change != nil {
					break
				}
			}
			end = t.end(at + scalarWords)
		}
		if change == nil || at > kept {
			dst = append(w.span(dst, d, t.start(kept), end), ',')
		}
		if change == nil {
			break
		}
		if change.Op == record.Replace {
			dst = append(w.value(w.span(dst, d, t.start(at), t.start(at+scalarWords)), change.Value), ',')
		}
		at, unmet = t.after(at+scalarWords), unmet-1
	}
	for i := range changes {
		if c := &changes[i]; c.Op == record.Add && !w.stopped(dst) {
			dst = w.member(dst, c.Name, c.Value)
		}
	}
	return dst
}
