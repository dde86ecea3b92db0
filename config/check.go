package config

import (
	"fmt"
	"strings"
)

// The helpers of the rules that span keys.

// oneOf reports unless exactly one of keys is set.
func (r *reader) oneOf(p Place, what string, keys ...string) {
	if r.atMostOne(p, keys...) == 0 {
		r.errorf(p.Pos, "add one", "%s needs one of: %s", what, strings.Join(keys, ", "))
	}
}

// atMostOne reports keys that exclude each other, and counts those that are set.
func (r *reader) atMostOne(p Place, keys ...string) (count int) {
	var first string
	for _, key := range keys {
		if !p.Has(key) {
			continue
		}
		if count++; count == 1 {
			first = key
		} else {
			r.errorf(p.PosOf(key), "remove one", "%q and %q cannot be used together", first, key)
		}
	}
	return count
}

// needs reports each of others that is missing although key is set.
func (r *reader) needs(p Place, key string, others ...string) {
	for _, other := range others {
		if p.Has(key) && !p.Has(other) {
			r.errorf(p.PosOf(key), "add "+other, "%q needs %q", key, other)
		}
	}
}

// onlyIf reports those of keys that are set although they would have no effect.
func (r *reader) onlyIf(applies bool, p Place, condition string, keys ...string) {
	for _, key := range keys {
		if !applies && p.Has(key) {
			r.errorf(p.PosOf(key), "remove it, or use "+condition, "%q applies only with %s", key, condition)
		}
	}
}

const nameHint = "use only letters, digits, '.', '_' and '-'"

func illegalInTopic(c rune) bool { return !LegalInName(c) }

// checkName holds a topic's name, or a name that becomes part of one, to Kafka's rules. It passes a missing name.
func (r *reader) checkName(pos Pos, name string) {
	switch {
	case len(name) > MaxTopicLength:
		r.errorf(pos, fmt.Sprintf("keep it to %d characters", MaxTopicLength), "the name is too long for a Kafka topic")
	case strings.Contains(name, "${"):
		r.errorf(pos, "attributes are not available here; an environment variable is written ${env:NAME}", "%s is not a legal name in Kafka", r.quote(pos, name))
	case name == "." || name == ".." || strings.ContainsFunc(name, illegalInTopic):
		r.errorf(pos, nameHint, "%s is not a legal name in Kafka", r.quote(pos, name))
	}
}
