package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
)

// stagingDirectory lies in a destination's root. Hive, Spark and Arrow skip names that start
// with "_" or ".", and DuckDB's globs go by extension, so a staged file is hidden in all three ways.
const stagingDirectory = "_partitioner"

// A fileSystem has directories and an atomic rename. A file's content is durable once created, and its name once renamed.
type fileSystem interface {
	fmt.Stringer
	io.Closer
	create(ctx context.Context, name string, write func(io.Writer) error) error
	makeDirectory(name string) error
	rename(from, to string) error
	// exists returns nil if the file does, and confirm only once its name is durable too.
	exists(name string) error
	confirm(name string) error
	list(directory string) ([]string, error)
	// remove removes a file or an empty directory.
	remove(name string) error
}

// renaming is a Store that stages under a hidden name.
type renaming struct{ fileSystem }

func stagedName(file File) string {
	return path.Join(file.Root, stagingDirectory, "."+file.Ticket.String()+".tmp")
}

// inDirectory makes the staging directory for create. Another task's Sweep may remove it while it is still empty.
func inDirectory(system fileSystem, directory string, create func() error) (err error) {
	for range 3 {
		if err = system.makeDirectory(directory); err == nil {
			err = create()
		}
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return err
}

func (r renaming) Stage(ctx context.Context, file File, write func(io.Writer) error) (File, error) {
	name := stagedName(file)
	err := inDirectory(r, path.Dir(name), func() error { return r.create(ctx, name, write) })
	if err != nil {
		_ = r.remove(name) // frees a full disk; Sweep gets it otherwise
	}
	return file, err
}

func (r renaming) Publish(_ context.Context, file File) error {
	staged := stagedName(file)
	err := r.exists(staged)
	if errors.Is(err, fs.ErrNotExist) {
		if err = r.confirm(file.Path); errors.Is(err, fs.ErrNotExist) {
			return ErrLost
		}
		return err
	}
	if err != nil {
		return err
	}
	if err := r.makeDirectory(path.Dir(file.Path)); err != nil {
		return err
	}
	if err = r.rename(staged, file.Path); errors.Is(err, fs.ErrNotExist) {
		return r.confirm(file.Path) // another process was quicker
	}
	return err
}

func (r renaming) Sweep(_ context.Context, root string, dead func(Ticket) bool) error {
	directory := path.Join(root, stagingDirectory)
	names, err := r.list(directory)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	for _, name := range names {
		if ticket, ok := ticketIn(name); ok && dead(ticket) {
			if err := r.remove(path.Join(directory, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	_ = r.remove(directory) // refused while others have files in it
	return nil
}
