package files

import (
	"errors"
	"os"
	"runtime"
	"sync"
)

const segmentSize = 32 << 20

// scratch is a log on local disk for what does not fit in memory. Nothing durable depends on it:
// its files have no names, so they vanish with the process. One goroutine writes, and any may read.
type scratch struct {
	mu       sync.Mutex
	segments []*segment // oldest first
	dropped  int        // how many segments came before those
}

type segment struct {
	file *os.File
	size int64
	// pins counts the groups whose first extent is here. They keep the later segments too.
	pins int
}

// An extent is a range of the log. The zero extent is none.
type extent struct {
	segment      uint32
	offset, size uint32
}

// write appends data. With pin, it and all that follows is kept until release.
func (s *scratch) write(data []byte, pin bool) (extent, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.segments) == 0 || s.segments[len(s.segments)-1].size >= segmentSize {
		file, err := os.CreateTemp("", "partitioner-")
		if err != nil {
			return extent{}, err
		}
		_ = os.Remove(file.Name()) // Windows refuses until the file is closed
		s.segments = append(s.segments, &segment{file: file})
	}
	last := s.segments[len(s.segments)-1]
	if _, err := last.file.WriteAt(data, last.size); err != nil {
		return extent{}, err
	}
	at := extent{segment: uint32(s.dropped + len(s.segments) - 1), offset: uint32(last.size), size: uint32(len(data))}
	last.size += int64(len(data))
	if pin {
		last.pins++
	}
	return at, nil
}

// read fills buffer from the start of an extent.
func (s *scratch) read(buffer []byte, at extent) error {
	s.mu.Lock()
	index := int(at.segment) - s.dropped
	if index < 0 {
		s.mu.Unlock()
		return errors.New("the scratch file is closed")
	}
	file := s.segments[index].file
	s.mu.Unlock()
	_, err := file.ReadAt(buffer, int64(at.offset))
	return err
}

// release undoes the pin of an extent.
func (s *scratch) release(pinned extent) {
	s.mu.Lock()
	index := int(pinned.segment) - s.dropped
	if index >= 0 {
		s.segments[index].pins--
	}
	s.mu.Unlock()
	s.dropWhile(func(oldest *segment) bool { return oldest.pins == 0 })
}

func (s *scratch) close() { s.dropWhile(func(*segment) bool { return true }) }

func (s *scratch) dropWhile(unused func(*segment) bool) {
	s.mu.Lock()
	var files []*os.File
	for len(s.segments) > 0 && unused(s.segments[0]) {
		files = append(files, s.segments[0].file)
		s.segments, s.dropped = s.segments[1:], s.dropped+1
	}
	s.mu.Unlock()
	for _, file := range files { // freeing the space is slow, so the writer does not wait for it
		if file.Close() == nil && runtime.GOOS == "windows" {
			_ = os.Remove(file.Name())
		}
	}
}

// size returns roughly how much disk the log takes.
func (s *scratch) size() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return int64(len(s.segments)) * segmentSize
}
