package topology

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"partitioner/config"
	"partitioner/record"
	"partitioner/serde"
)

// A Destination is one entry of a pipeline's `to`.
type Destination struct {
	// Index is the entry's place in config.Pipeline.To.
	Index int
	// KeepsKeys tells that each source record arrives once and under its own key,
	// so that a topic created for it may be compacted if the source is.
	KeepsKeys bool

	config      *config.Destination
	when        *expression
	toDirectory bool
	// keepsFormat tells that it writes a topic in the input's format, and fixed that its name is constant.
	keepsFormat, fixed bool
	// name is the topic or the directory. Each template is nil if it is absent or null.
	name, key, partition, partitionBy, node *template
	// headers go with config.Headers.Set.
	headers []*template
	nodes   map[string][]int32
	output  *serde.Output
}

func (c *compiler) destination(index int, to *config.Destination) *Destination {
	d := &Destination{
		Index: index, config: to, toDirectory: to.Directory != nil,
		name: c.template(cmp.Or(to.Topic, to.Directory)), key: c.template(to.Key),
		partition: c.template(to.Partition), partitionBy: c.template(to.PartitionBy), node: c.template(to.Node),
		nodes: map[string][]int32{},
	}
	d.KeepsKeys = !c.fansOut && (to.Key == nil || to.Key.String() == "${kafka.key}" && c.keys == nil)
	d.keepsFormat = !d.toDirectory && to.Schema == nil && (to.Format == "" || to.Format == config.FormatRegistry)
	if to.When != nil {
		d.when = c.expression(*to.When)
	}
	for _, header := range to.Headers.Set {
		d.headers = append(d.headers, c.template(header.Value))
	}
	for _, node := range to.Nodes {
		d.nodes[node.Name] = node.Partitions
	}
	if d.name == nil {
		return d
	}
	if name, constant := d.name.source.Constant(); constant {
		d.fixed = true
		if refusal := c.refusal(d, name); refusal != "" {
			c.problems.Errorf(d.name.source.Pos, "write somewhere else", "%q %s", name, refusal)
		}
	}
	var problems config.Problems
	d.output, problems = serde.NewOutput(to, c.input)
	c.problems = append(c.problems, problems...)
	return d
}

// route sends the record in hand to the destinations that take it.
func (w *Worker) route() error {
	taken := false
	for _, d := range w.pipeline.destinations {
		if d.when != nil {
			if holds, skipped, err := w.holds(d.when); err != nil {
				return err
			} else if !holds || skipped {
				continue
			}
		}
		if w.tombstone && w.needsValue(d) {
			continue
		}
		if taken = true; d.config.Drop {
			w.tally[dropped]++
		} else if err := w.emit(d); err != nil {
			return err
		}
		if !d.config.Also {
			break
		}
	}
	switch {
	case taken:
		return nil
	case w.tombstone:
		return Bad(Tombstone, "the message is a tombstone, and no destination takes a record without a value: route it by its key, or set from.tombstones to drop")
	}
	return Bad(NoRoute, "no destination takes the record: add one without `when`, or one with `drop: true`")
}

func (w *Worker) needsValue(d *Destination) bool {
	return d.toDirectory || slices.ContainsFunc(d.headers, w.lacksValue) ||
		slices.ContainsFunc([]*template{d.name, d.key, d.partition, d.partitionBy, d.node}, w.lacksValue)
}

// A binding is how a destination writes one type of record, or why it cannot.
type binding struct {
	*serde.Binding
	refused *BadRecord
}

// bindOutput binds outside the lock, since it may wait for the registry. The first to finish
// counts, so that all workers share one encoder and one list of registered topics.
func (p *Pipeline) bindOutput(ctx context.Context, plan *plan, d *Destination, edited bool) (binding, error) {
	type key struct {
		destination *Destination
		edited      bool
	}
	if known, found := plan.outputs.Load(key{d, edited}); found {
		return known.(binding), nil
	}
	bound, err := d.output.Bind(ctx, plan.typ, plan.result, edited)
	refused, isBad := errors.AsType[*BadRecord](fromSerde(err))
	if err != nil && !isBad {
		return binding{}, err
	}
	first, _ := plan.outputs.LoadOrStore(key{d, edited}, binding{bound, refused})
	return first.(binding), nil
}

func (w *Worker) binding(d *Destination) (*serde.Binding, error) {
	edited := w.differs(d.keepsFormat)
	b := &w.plan.bindings[d.Index][0]
	if edited {
		b = &w.plan.bindings[d.Index][1]
	}
	if b.Binding == nil && b.refused == nil {
		bound, err := w.pipeline.bindOutput(w.ctx, w.plan.plan, d, edited)
		if err != nil {
			return nil, err
		}
		*b = bound
	}
	if b.refused != nil {
		return nil, b.refused
	}
	return b.Binding, nil
}

func (w *Worker) emit(d *Destination) error {
	place, err := w.place(d)
	if err != nil {
		return err
	}
	binding, err := w.binding(d)
	if err != nil {
		return err
	}
	m := w.message
	w.effects.Outputs = append(w.effects.Outputs, Output{})
	out := &w.effects.Outputs[len(w.effects.Outputs)-1]
	out.Destination, out.Key, out.Headers, out.Timestamp = d, m.Key, m.Headers, m.Timestamp
	out.Record, out.Schema, out.Attributes = w.record, binding.Schema(), w.snapshot()
	if d.toDirectory {
		if out.Directory = place.name; w.plan.typ.Format == config.FormatJSONSchema && d.config.Schema == nil {
			out.Schema = nil // a record may have fields that its JSON Schema does not declare
		}
		return nil
	}
	out.Topic = place.name
	if err := w.address(d, out); err != nil {
		return err
	}
	if place.binding == nil && w.Vet != nil {
		if err := w.Vet(w.ctx, m.Topic, out); err != nil {
			return err
		}
	}
	if place.binding != binding {
		writer, err := binding.Writer(w.ctx, place.name)
		if err != nil {
			return fromSerde(err)
		}
		place.binding, place.writer = binding, writer
	}
	return w.write(d, place.writer, out)
}

// address gives an output its key and headers.
func (w *Worker) address(d *Destination, out *Output) (err error) {
	if d.config.Key != nil {
		if out.Key = nil; d.key != nil {
			if out.Key, err = w.render(d.key); err != nil {
				return err
			}
		}
	}
	if d.config.Headers.DropAll {
		out.Headers = nil
	}
	if d.headers != nil {
		out.Headers, err = w.mergeHeaders(out.Headers, d.config.Headers.Set, d.headers)
	}
	return err
}

// mergeHeaders replaces each header that is set, however often it occurs, and deletes those with a nil template.
func (w *Worker) mergeHeaders(passed []record.Header, set []config.Header, values []*template) ([]record.Header, error) {
	start := len(w.headerLog)
	for _, h := range passed {
		if !slices.ContainsFunc(set, func(s config.Header) bool { return s.Name == h.Key }) {
			w.headerLog = append(w.headerLog, h)
		}
	}
	for i, t := range values {
		if t != nil {
			value, err := w.render(t)
			if err != nil {
				return nil, err
			}
			w.headerLog = append(w.headerLog, record.Header{Key: set[i].Name, Value: value})
		}
	}
	return slices.Clip(w.headerLog[start:]), nil
}

func (w *Worker) write(d *Destination, writer *serde.Writer, out *Output) (err error) {
	encoded := &w.encoded
	encoded.Key, encoded.Headers = out.Key, out.Headers
	if err := writer.Write(w.ctx, &w.written, w.message, w.record, encoded); err != nil {
		return fromSerde(err)
	}
	out.Key, out.Value, out.Headers, out.Type = encoded.Key, encoded.Value, encoded.Headers, writer.Type()
	w.bytes += len(out.Key) + len(out.Value)
	for _, h := range out.Headers {
		w.bytes += len(h.Key) + len(h.Value)
	}
	if w.bytes > maxBytes {
		return Bad(TooLarge, "the outputs of the message take more than %d bytes", maxBytes)
	}
	out.placement, err = w.placement(d, out.Key)
	return err
}

func (w *Worker) placement(d *Destination, key []byte) (_ placement, err error) {
	if d.partition != nil {
		text, err := w.render(d.partition)
		if err != nil {
			return placement{}, err
		}
		number, err := strconv.ParseUint(record.Borrow(text), 10, 31)
		if err != nil {
			return placement{}, Bad(BadPartition, "%s does not give a partition number%s", d.partition.source, w.quote(text))
		}
		return placement{uint32(number), true}, nil
	}
	if d.partitionBy != nil {
		if key, err = w.render(d.partitionBy); err != nil {
			return placement{}, err
		}
	}
	hash := spread(key, d.config.Hash == config.CRC32, w.message.Partition)
	if d.node == nil {
		return placement{number: hash}, nil
	}
	name, err := w.render(d.node)
	if err != nil {
		return placement{}, err
	}
	partitions := d.nodes[string(name)]
	if len(partitions) == 0 {
		nodes := strings.Join(d.config.Nodes.Names(), ", ")
		return placement{}, Bad(BadPartition, "%s does not name a node that has partitions%s; the nodes are %s", d.node.source, w.quote(name), nodes)
	}
	return placement{uint32(partitions[hash%uint32(len(partitions))]), true}, nil
}

// quote shows the start of a value in a reason, unless the pipeline redacts.
func (w *Worker) quote(value []byte) string {
	if w.pipeline.redacts {
		return ""
	}
	return " (it gives " + strconv.Quote(string(value[:min(len(value), 64)])) + ")"
}
