package topology

import (
	"strconv"

	"partitioner/config"
	"partitioner/record"
)

// run takes the record in hand through the steps from one on, and to the end of the stage.
func (w *Worker) run(from int) error {
	steps := w.plan.steps
	for i := from; i < len(steps); i++ {
		if goOn, err := steps[i].apply(w, i); !goOn || err != nil {
			return err
		}
	}
	if w.plan.stage < len(w.pipeline.stages)-1 {
		w.fork()
		return nil
	}
	return w.route()
}

// runEach runs the rows of a message, or the entries of a split, from a step on.
// Each starts from the same attributes, with its number in indexSlot unless that is -1.
func (w *Worker) runEach(records []record.Value, from, indexSlot int) error {
	if w.records += len(records); w.records > maxRecords {
		return tooManyRecords()
	}
	numbers := w.pipeline.stages[w.plan.stage].lastSplit == from-1
	before := w.snapshot()
	for i, v := range records {
		if numbers && !w.nextChild() {
			continue
		}
		copy(w.attributes, before)
		if w.record, w.edited = v, true; indexSlot >= 0 {
			w.setAttribute(indexSlot, record.IntValue(int64(i)))
			w.conform(from - 1)
		}
		if err := w.run(from); err != nil {
			return err
		}
	}
	return nil
}

// nextChild numbers the next record of the stage, and reports whether it is wanted. A child
// number plus one holds a digit for each stage, which is 0 until that stage has split.
// A replay brings its digits along, and so picks one record out of each split.
func (w *Worker) nextChild() bool {
	w.children++
	if wanted := w.wantedChild(); wanted != 0 {
		return wanted == w.children
	}
	if shift := childDigitBits * w.plan.stage; shift+childDigitBits < strconv.IntSize {
		w.child = w.only + w.children<<shift
	}
	return true
}

// childDigitBits is enough for maxRecords.
const childDigitBits = 18

// wantedChild returns this stage's digit of the child that is being replayed, or 0.
func (w *Worker) wantedChild() int {
	return (w.only + 1) >> (childDigitBits * w.plan.stage) & (1<<childDigitBits - 1)
}

func tooManyRecords() error {
	return Bad(TooLarge, "the message gives more than %d records, or copies too many fields into them", maxRecords)
}

// conform makes the record in hand agree with the schema that a step derived. Only Avro has no way to leave
// a field out, so only there does a missing one become null. A JSON Schema need not list every field.
func (w *Worker) conform(step int) {
	if derived := &w.plan.steps[step].derived; derived.Schema != nil && w.plan.typ.Format != config.FormatJSONSchema {
		var edited bool
		w.record, edited = derived.Conform(&w.arena, w.record, w.plan.typ.Format == config.FormatAvro)
		w.edited = w.edited || edited
	}
}

// differs reports whether the message's own bytes no longer stand for the record in hand. A record
// that no step touched still takes the derived schema, unless it is written in a format that has none.
func (w *Worker) differs(keepsFormat bool) bool {
	return w.edited || !w.tombstone && w.plan.result != w.plan.typ.Schema && (!keepsFormat || !w.plan.typ.KeepsSchema())
}

// snapshot returns a copy of the attributes, which lasts until Reset.
func (w *Worker) snapshot() Attributes {
	start := len(w.attributeLog)
	for i := range w.attributes { //nolint:staticcheck // there are too few for a bulk copy to pay
		w.attributeLog = append(w.attributeLog, w.attributes[i])
	}
	return w.attributeLog[start:len(w.attributeLog):len(w.attributeLog)]
}

func (w *Worker) fork() {
	attributes := w.snapshot()
	for i := range attributes {
		// Forks are stored, so what may come from a removed field goes along only if it is still needed.
		if a := &attributes[i]; a.Private && int(a.lastEnrich) < w.plan.stage {
			a.Text, a.State = "", Unset
		}
	}
	w.effects.Forks = append(w.effects.Forks, Fork{
		Stage: w.plan.stage, Tombstone: w.tombstone, Record: w.record, Type: w.plan.typ,
		Schema: w.plan.result, Edited: w.differs(false), Attributes: attributes, Child: w.child,
	})
}
