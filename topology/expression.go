package topology

import (
	"errors"
	"regexp"
	"strings"

	"partitioner/codec/json"
	"partitioner/config"
	"partitioner/edit"
	"partitioner/internal/script"
	"partitioner/record"
	"partitioner/recordpath"
)

// An expression is a compiled config.Expr: a path, a script, or else a constant.
type expression struct {
	source   config.Expr
	path     *recordpath.Path
	gather   edit.Gather
	script   *script.Script
	constant record.Value
	// reads are the attributes that it uses, and readsHeaders adds every header.
	reads        []reference
	readsHeaders bool
	readsKey     bool
	// needsValue tells that a tombstone skips it.
	needsValue bool
}

var isLiteral = regexp.MustCompile(`^\s*(true|false|-?\d+(\.\d+)?|'[^']*'|"[^"]*")\s*$`)

func (c *compiler) expression(source config.Expr) *expression {
	e := &expression{source: source}
	var attributes []string
	switch source.Kind {
	case config.ExprConstant:
		var err error
		if e.constant, err = parseConstant(source.Text); err != nil {
			c.problems.Errorf(source.Pos, "", "the constant cannot be used: %v", err)
		}
	case config.ExprScript:
		var err *script.Error
		if e.script, err = script.Compile(source.Text); err != nil {
			hint := strings.TrimPrefix(err.Snippet, "\n")
			if strings.Contains(err.Message, "EOF") {
				hint += "\nif the script holds \" #\", quote it: YAML takes the rest of the line for a comment"
			}
			c.problems.Errorf(source.Pos, hint, "the script is wrong at %v", err)
			break
		}
		if attributes, e.readsHeaders = e.script.Attributes(); e.readsHeaders {
			attributes = c.attributeNames()
		}
		e.needsValue = e.script.ReadsRecord()
	default:
		if isLiteral.MatchString(source.Text) {
			c.problems.Errorf(source.Pos, "write {value: CONSTANT}, or a path that starts with /", "a constant alone is not a RecordPath")
			break
		}
		if e.path = c.path(config.Text{Pos: source.Pos, Text: source.Text}); e.path == nil {
			break
		}
		attributes, e.readsKey, e.gather = e.path.Attributes(), e.path.NeedsKey(), edit.GatherOf(e.path)
		// A path that asks whether it has a tombstone, or falls back on the key, is written for one.
		forTombstones := strings.Contains(source.Text, "isTombstone(") || e.readsKey && strings.HasPrefix(strings.TrimSpace(source.Text), "coalesce")
		e.needsValue = e.path.NeedsValue() && !forTombstones
	}
	for _, name := range attributes {
		ref, _ := c.attributes.resolve(name)
		if e.reads = append(e.reads, ref); e.script != nil {
			c.reference(name, source.Pos)
		}
	}
	return e
}

// parseConstant decodes all of a constant now, since workers share it and cannot share an arena.
func parseConstant(text string) (record.Value, error) {
	arena := new(record.Arena)
	var detach func(record.Value) record.Value
	detach = func(v record.Value) record.Value {
		if v.Kind().IsScalar() {
			return v
		}
		var entries []record.Entry
		for name, child := range v.Children() {
			entries = append(entries, record.Entry{Name: name, Value: detach(child)})
		}
		return arena.Build(v.Kind(), entries)
	}
	v, err := json.Parse(arena, []byte(text))
	return detach(v), err
}

// path compiles a RecordPath and checks what it reads. It returns nil if it has reported an error.
func (c *compiler) path(source config.Text) *recordpath.Path {
	path, err := recordpath.Compile(source.Text)
	if err != nil {
		hint := ""
		if fault, ok := errors.AsType[*recordpath.Error](err); ok {
			hint = fault.Caret()
		}
		c.problems.Errorf(source.Pos, hint, "the path is wrong at %v", err)
		return nil
	}
	c.input.ExpectFields(path.FieldNames())
	c.fieldNames = append(c.fieldNames, path.FieldNames()...)
	for _, warning := range path.Warnings() {
		c.problems.Warnf(source.Pos, warning.Caret(), "%s", warning.Message)
	}
	for _, name := range path.Attributes() {
		c.reference(name, source.Pos)
	}
	if path.NeedsKey() && c.config.From.KeyFormat == "" {
		c.problems.Errorf(source.Pos, "set from.key_format to registry, json or text", "key() needs to know how keys are encoded")
	}
	return path
}

// typing is the schemas that a step meets. Either is nil if there is none.
type typing struct{ value, key *record.Schema }

// typeIn returns the type of what Worker.evaluate gives, or nil if it is not known.
func (e *expression) typeIn(types typing) *record.Schema {
	switch {
	case e.path != nil:
		t, _ := e.path.Check(types.value, types.key)
		return e.gather.Type(t)
	case e.script != nil:
		return e.script.Type()
	}
	return edit.TypeOf(e.constant)
}

// selection returns the values of an expression for a record. They last until the next call.
func (w *Worker) selection(e *expression, root record.Value) (_ []record.Value, err error) {
	v := e.constant
	switch {
	case e.path != nil:
		if w.selected, err = e.path.Select(w.selected[:0], &w.scope, root); err != nil {
			return nil, w.pathFailed(e.path, err)
		}
		return w.selected, nil
	case e.script != nil:
		if v, err = w.runScript(e, root); err != nil {
			return nil, err
		}
	}
	w.selected = append(w.selected[:0], v)
	return w.selected, nil
}

// evaluate returns an expression's one value: null if it selects nothing, and a list for several.
func (w *Worker) evaluate(e *expression, root record.Value) (record.Value, error) {
	values, err := w.selection(e, root)
	return e.gather.Value(&w.arena, values), err
}

// applied is selection for the record in hand. It reports whether that is a tombstone that must skip e.
func (w *Worker) applied(e *expression) (_ []record.Value, skipped bool, _ error) {
	if w.tombstone && e.needsValue {
		return nil, true, nil
	}
	w.missedValue = false
	values, err := w.selection(e, w.record)
	if w.missedValue && w.fault == nil {
		return nil, true, nil
	}
	return values, false, err
}

// holds reports whether a condition selects any value other than null or false.
func (w *Worker) holds(e *expression) (holds, skipped bool, _ error) {
	values, skipped, err := w.applied(e)
	for _, v := range values {
		if !v.IsNull() && (v.Kind() != record.Bool || v.Bool()) {
			return true, false, nil
		}
	}
	return false, skipped, err
}

// failed returns the error for a step, unless the cause was an attribute or key that could not be had.
func (w *Worker) failed(reason Reason, format string, args ...any) error {
	if w.fault != nil {
		return w.fault
	}
	return Bad(reason, format, args...)
}

func (w *Worker) pathFailed(path *recordpath.Path, err error) error {
	return w.failed(PathFailed, "%s fails at %v", path, err)
}

func (w *Worker) runScript(e *expression, root record.Value) (record.Value, error) {
	room := len(e.reads)
	if e.readsHeaders {
		room += len(w.message.Headers)
	}
	attributes := w.arena.Entries(room)
	for i := range e.reads {
		v, err := w.attributeValue(&e.reads[i])
		if err != nil {
			return v, err
		}
		attributes = append(attributes, record.Entry{Name: e.reads[i].name, Value: v})
	}
	for _, h := range w.message.Headers[:room-len(e.reads)] {
		if h.Value != nil {
			attributes = append(attributes, record.Entry{Name: headerPrefix + h.Key, Value: record.StringValue(record.Borrow(h.Value))})
		}
	}
	v, err := w.scripts.Run(e.script, &w.arena, root, attributes)
	if err == nil {
		return v, nil
	}
	if fault, ok := errors.AsType[*script.Error](err); ok && w.pipeline.redacts {
		return v, Bad(ScriptFailed, "the script on line %d fails at %s; the cause may quote a removed value, so it is not shown", e.source.Pos.Line, fault.Place())
	}
	return v, Bad(ScriptFailed, "the script on line %d fails at %.500s", e.source.Pos.Line, err.Error())
}
