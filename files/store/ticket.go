package store

import (
	"regexp"
	"strconv"
)

// A Ticket makes a file's name unique, and tells whose unfinished work the file is.
type Ticket struct {
	// Task is the random id of one source partition of one consumer group.
	Task uint64 `json:"task,string"`
	// Generation grows with each owner of the task.
	Generation uint64 `json:"generation"`
	// Sequence counts the files that this owner has begun.
	Sequence uint64 `json:"sequence"`
}

const ticketBase = 36

func (t Ticket) String() string {
	return strconv.FormatUint(t.Task, ticketBase) + "-" +
		strconv.FormatUint(t.Generation, ticketBase) + "-" +
		strconv.FormatUint(t.Sequence, ticketBase)
}

var ticketBeforeExtension = regexp.MustCompile(`[-.]([0-9a-z]+)-([0-9a-z]+)-([0-9a-z]+)(?:\.[0-9a-z]+)+$`)

// ticketIn finds the ticket at the end of a file's name.
func ticketIn(name string) (Ticket, bool) {
	match := ticketBeforeExtension.FindStringSubmatch(name)
	if match == nil {
		return Ticket{}, false
	}
	var t Ticket
	for i, field := range []*uint64{&t.Task, &t.Generation, &t.Sequence} {
		var err error
		if *field, err = strconv.ParseUint(match[i+1], ticketBase, 64); err != nil {
			return Ticket{}, false
		}
	}
	return t, true
}
