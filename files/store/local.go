package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"runtime"
)

// localDisk is a fileSystem that syncs each file, and each directory that it publishes in.
type localDisk struct{}

func (localDisk) String() string { return "file://" }

func (localDisk) Close() error { return nil }

func (localDisk) create(_ context.Context, name string, write func(io.Writer) error) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if err = write(file); err == nil {
		err = file.Sync()
	}
	// The hidden name need not be durable: the records of a file that is lost are written again.
	return errors.Join(err, file.Close())
}

func (d localDisk) makeDirectory(name string) error {
	if _, err := os.Stat(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := d.makeDirectory(path.Dir(name)); err != nil {
		return err
	}
	if err := os.Mkdir(name, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncParent(name)
}

func (localDisk) rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return syncParent(to)
}

// confirm syncs too, since whoever renamed the file may have died before doing so.
func (d localDisk) confirm(name string) error {
	if err := d.exists(name); err != nil {
		return err
	}
	return syncParent(name)
}

func (localDisk) exists(name string) error {
	_, err := os.Lstat(name)
	return err
}

func (localDisk) list(directory string) ([]string, error) {
	dir, err := os.Open(directory)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(0)
}

func (localDisk) remove(name string) error { return os.Remove(name) }

func syncParent(name string) error {
	if runtime.GOOS == "windows" {
		return nil // it cannot sync a directory
	}
	dir, err := os.Open(path.Dir(name))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
