package record

// An Op is what a Change does.
type Op uint8

// The operations of a patch.
const (
	Drop    Op = iota // removes every child of that name, if there is any
	Replace           // gives a child that exists a new value, in its place
	Add               // appends a child that does not exist
)

// A Change alters one child of a Record or Map.
type Change struct {
	Op    Op
	Name  string
	Value Value
}

// Patch returns base, a Record or Map, with changes laid over it. It copies
// nothing, so an encoder can copy the spans between the changes whole. It keeps
// changes, whose names must not repeat, and searches them linearly: for many, use Build.
func (a *Arena) Patch(base Value, changes []Change) Value {
	p := &a.patches.take(1)[0]
	p.doc.Reader, p.doc.Arena, p.base, p.changes = p, a, base, changes
	p.level = 1
	if beneath, ok := base.doc.Reader.(*patch); ok {
		p.level = beneath.level + 1
	}
	return p.doc.Container(base.Kind(), 0, nil)
}

// Patched returns the parts of a value that came from Arena.Patch.
func (v Value) Patched() (base Value, changes []Change, ok bool) {
	if v.doc != nil {
		if p, ok := v.doc.Reader.(*patch); ok {
			return p.base, p.changes, true
		}
	}
	return Value{}, nil, false
}

type patch struct {
	doc     Document
	base    Value
	changes []Change
	level   Cursor
}

// FindChange returns the change to the named child, or nil.
func FindChange(changes []Change, name string) *Change {
	for i := range changes {
		if changes[i].Name == name {
			return &changes[i]
		}
	}
	return nil
}

func (p *patch) Child(_ Value, name string) (Value, bool) {
	if c := FindChange(p.changes, name); c != nil {
		return c.Value, c.Op != Drop
	}
	return p.base.Child(name)
}

// A cursor among a patch's added children holds the patch's level, which is one more
// than that of the patch beneath it, in its top bits. Readers of formats leave those clear.
const (
	levelShift = 54
	indexMask  = 1<<levelShift - 1
)

func (p *patch) Next(_ Value, at Cursor) (string, Value, Cursor) {
	for at>>levelShift != p.level {
		name, child, next := p.base.Next(at)
		if next == 0 {
			at = p.level << levelShift
			break
		}
		c := FindChange(p.changes, name)
		if c == nil {
			return name, child, next
		}
		if c.Op == Replace {
			return name, c.Value, next
		}
		at = next
	}
	for i := int(at & indexMask); i < len(p.changes); i++ {
		if c := &p.changes[i]; c.Op == Add {
			return c.Name, c.Value, p.level<<levelShift | Cursor(i+1)
		}
	}
	return "", Value{}, 0
}

func (*patch) Schema(Value) *Schema { return nil }
