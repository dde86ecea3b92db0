package recordpath

import (
	"time"

	"partitioner/internal/javaregex"
	"partitioner/record"
)

func regexFilter(test func(*javaregex.Regexp, string) (bool, error)) builder {
	return func(c *call) (node, error) {
		regex := newSetting(c, 1, "regex", javaregex.Compile)
		if regex.err != nil {
			return nil, regex.err
		}
		return newFilter(c, func(s *Scope, text, pattern string) (bool, error) {
			defer s.chargeSince(s.startMatch())
			re, err := regex.of(record.StringValue(pattern))
			if err != nil {
				return false, err
			}
			return test(re, text)
		}), nil
	}
}

func buildReplaceRegex(c *call) (node, error) {
	regex := newSetting(c, 1, "regex", javaregex.Compile)
	if regex.err != nil {
		return nil, regex.err
	}
	if with, ok := c.constant(2); ok && regex.isFixed {
		if err := regex.fixed.CheckReplacement(with); err != nil {
			c.warn(2, "%v", err)
		}
	}
	return replacing(c, func(s *Scope, text string, pattern record.Value, with string) (record.Value, error) {
		defer s.chargeSince(s.startMatch())
		re, err := regex.of(pattern)
		if err != nil {
			return record.Value{}, err
		}
		b, err := re.AppendReplaced(s.arena().Buffer(), text, with, record.MaxSize)
		if err != nil {
			return record.Value{}, err
		}
		return s.keep(b)
	}), nil
}

// Each match has a limit of its own. Past the first few of an evaluation their time
// also counts as work, so that a long list cannot have that limit over and over.
const (
	untimedMatches = 4
	timePerWork    = 100 * time.Nanosecond
	maxCharge      = time.Second // more may be a paused process
)

func (s *Scope) startMatch() (began time.Time) {
	if s.matches++; s.matches > untimedMatches {
		began = time.Now()
	}
	return began
}

func (s *Scope) chargeSince(began time.Time) {
	if !began.IsZero() {
		s.work += int(min(time.Since(began), maxCharge) / timePerWork)
	}
}
