package store

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"sync"
	"testing"

	"partitioner/config"
	"partitioner/files/store/storetest"
)

type fixture struct {
	Store
	*storetest.Directory
	root string
}

func onEachStore(t *testing.T, test func(*testing.T, fixture)) {
	for _, kind := range storetest.Kinds {
		t.Run(kind, func(t *testing.T) {
			directory := storetest.New(t, kind)
			at := Locate(directory.URL)
			s, err := Open(at, &config.Destination{S3: directory.S3})
			if err != nil {
				t.Fatal(err)
			}
			defer s.Close()
			test(t, fixture{s, directory, at.Path})
		})
	}
}

func (f fixture) stage(t *testing.T, directory string, ticket Ticket, content []byte) File {
	t.Helper()
	file := File{Root: f.root, Path: path.Join(f.root, directory, "part-a.b-0-"+ticket.String()+".jsonl.gz"), Ticket: ticket}
	file, err := f.Stage(t.Context(), file, func(w io.Writer) error {
		for piece := range slices.Chunk(content, 700_001) {
			if _, err := w.Write(piece); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestAFileAppearsWholeAndOnce(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		content := make([]byte, 2*partSize+3)
		_, _ = rand.NewChaCha8([32]byte{}).Read(content)
		file := f.stage(t, "day=a%2Fb%3A c+é", Ticket{1, 2, 3}, content)
		if got := f.Files(); len(got) != 0 || len(f.Unfinished()) != 1 {
			t.Fatalf("before publishing: %d visible, unfinished %q", len(got), f.Unfinished())
		}

		var publishers sync.WaitGroup
		for range 3 {
			publishers.Go(func() { _ = f.Publish(t.Context(), file) }) // a loser may be told to try again
		}
		publishers.Wait()
		if err := f.Publish(t.Context(), file); err != nil {
			t.Fatalf("publishing again: %v", err)
		}
		if err := f.Sweep(t.Context(), f.root, func(Ticket) bool { return true }); err != nil {
			t.Fatal(err)
		}
		got := f.Files()
		if len(got) != 1 || !bytes.Equal(got["day=a%2Fb%3A c+é/"+path.Base(file.Path)], content) {
			t.Errorf("%d files, and none is the one that was written", len(got))
		}
		if left := f.Unfinished(); len(left) > 0 {
			t.Errorf("left behind: %q", left)
		}
	})
}

func TestSweepDiscardsOnlyDeadFiles(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		dead := f.stage(t, "a", Ticket{Task: 7, Generation: 1}, []byte("dead"))
		live := f.stage(t, "b%2F c+é", Ticket{Task: 7, Generation: 2}, []byte("live"))
		f.stage(t, "b%2F c+é", Ticket{Task: 7, Generation: 1, Sequence: 1}, []byte("dead"))
		if err := f.Sweep(t.Context(), f.root, func(t Ticket) bool { return t.Generation < 2 }); err != nil {
			t.Fatal(err)
		}
		if err := f.Publish(t.Context(), dead); !errors.Is(err, ErrLost) {
			t.Errorf("publishing a discarded file: %v", err)
		}
		if err := f.Publish(t.Context(), live); err != nil {
			t.Error(err)
		}
		if err := f.Sweep(t.Context(), f.root, func(Ticket) bool { return false }); err != nil {
			t.Fatal(err)
		}
		if len(f.Files()) != 1 || len(f.Unfinished()) != 0 {
			t.Errorf("files %q, unfinished %q", f.Files(), f.Unfinished())
		}
	})
}

func TestAFailedWriteLeavesNothing(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		file := File{Root: f.root, Path: f.root + "/part-1-1-1.csv", Ticket: Ticket{1, 1, 1}}
		_, err := f.Stage(context.Background(), file, func(w io.Writer) error {
			_, _ = w.Write([]byte("half"))
			return os.ErrDeadlineExceeded
		})
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		if err := f.Publish(t.Context(), file); err == nil {
			t.Error("the file was published")
		}
		if err := f.Sweep(t.Context(), f.root, func(Ticket) bool { return false }); err != nil {
			t.Fatal(err)
		}
		if len(f.Files()) != 0 || len(f.Unfinished()) != 0 {
			t.Errorf("files %q, unfinished %q", f.Files(), f.Unfinished())
		}
	})
}

func TestAnEndpointsPasswordIsNotRepeated(t *testing.T) {
	_, err := Open(Locate("s3://lake"), &config.Destination{S3: config.S3{Endpoint: "http://me:hunter2@127.0.0.1:1"}})
	if err == nil || bytes.Contains([]byte(err.Error()), []byte("hunter2")) {
		t.Errorf("got %v", err)
	}
}
