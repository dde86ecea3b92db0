package join

import "time"

// start gives a deadline to the originals below a sequence number, whose requests have committed.
func (s *Set) start(below uint64, now time.Time) {
	from := s.started
	s.started = max(from, below)
	if s.options.Timeout == 0 {
		return
	}
	deadline := now.Add(s.options.Timeout).UnixMilli() + 1
	anyWaits := false
	for i := s.search(from); i < len(s.entries) && s.entries[i].seq < below; i++ {
		if e := &s.entries[i]; e.result == waiting && e.deadline == 0 {
			e.deadline, anyWaits = deadline, true
		}
	}
	if anyWaits {
		s.log.start(below, deadline)
		s.soonest = min(s.soonest, deadline)
	}
}

// IsOverdue reports whether Expire would time anything out at that time.
func (s *Set) IsOverdue(now time.Time) bool {
	if now.UnixMilli() < s.soonest {
		return false
	}
	soonest, limit := int64(never), now.UnixMilli()
	for i := range s.entries {
		if e := &s.entries[i]; e.result == waiting && e.deadline != 0 {
			if e.deadline <= limit {
				return true
			}
			soonest = min(soonest, e.deadline)
		}
	}
	s.soonest = soonest
	return false
}

// Expire times out the originals whose deadline had passed at asOf. Release settles them.
func (s *Set) Expire(asOf time.Time) {
	limit := asOf.UnixMilli()
	for i := range s.entries {
		if e := &s.entries[i]; e.result == waiting && e.deadline != 0 && e.deadline <= limit {
			if s.options.Match {
				s.unmatch(e)
			}
			s.hold(e, TimedOut, nil)
		}
	}
}
