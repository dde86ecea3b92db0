package recordpath

import (
	"strings"
	"sync"

	"partitioner/record"
)

// A setting is an argument that must be compiled, such as a regex or a zone: once
// if it is a literal, and through a small cache if it comes from the record.
type setting[T any] struct {
	call    *call
	arg     int
	what    string
	compile func(string) (T, error)

	isFixed bool
	fixed   T
	err     *Error

	mu    sync.Mutex
	cache map[string]T
}

const (
	maxCachedSettings = 256
	maxSettingLength  = 4 << 10
)

// newSetting compiles a literal at once, and leaves the fault in err. An absent argument is the empty text.
func newSetting[T any](c *call, arg int, what string, compile func(string) (T, error)) *setting[T] {
	s := &setting[T]{call: c, arg: arg, what: what, compile: compile}
	if text, ok := c.constant(arg); ok || arg >= len(c.args) {
		var err error
		s.isFixed = true
		if s.fixed, err = compile(text); err != nil {
			s.err = c.errorIn(arg, "%v", err)
		}
	}
	return s
}

// warnOnly is for the settings that NiFi rejects only when it comes to use them.
func (s *setting[T]) warnOnly() *setting[T] {
	if s.err != nil {
		s.call.path.warnings = append(s.call.path.warnings, s.err)
	}
	return s
}

// of returns the setting that a value names. Null is the empty text.
func (s *setting[T]) of(v record.Value) (T, error) {
	if s.isFixed && s.err == nil {
		return s.fixed, nil
	}
	if s.isFixed {
		return s.fixed, s.err
	}
	text := v.Str()
	if v.Kind() != record.String && !v.IsNull() {
		text = string(appendText(nil, v))
	}
	if len(text) > maxSettingLength {
		return s.fixed, s.call.errorIn(s.arg, "the %s that this selects is longer than %d bytes", s.what, maxSettingLength)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	compiled, ok := s.cache[text]
	if ok {
		return compiled, nil
	}
	text = strings.Clone(text)
	compiled, err := s.compile(text)
	if err != nil { // err would quote the record
		return compiled, s.call.errorIn(s.arg, "this does not select a valid %s", s.what)
	}
	if s.cache == nil || len(s.cache) >= maxCachedSettings {
		s.cache = make(map[string]T)
	}
	s.cache[text] = compiled
	return compiled, nil
}
