package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"

	"golang.org/x/sys/unix"
)

// draft is a file without a name. Nobody can see it, and it vanishes with the process.
type draft struct {
	file *os.File
	size int64
}

func (d localDisk) draft(root string) (Draft, error) {
	if err := d.makeDirectory(root); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(root, os.O_WRONLY|unix.O_TMPFILE, 0o666)
	if err != nil {
		return nil, err
	}
	begun := &draft{file: file}
	if _, err := os.Stat(begun.handle()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return begun, nil
}

func (d *draft) handle() string { return fmt.Sprint("/proc/self/fd/", d.file.Fd()) }

func (d *draft) Append(data []byte) error {
	_, err := d.file.WriteAt(data, d.size)
	if err == nil {
		d.size += int64(len(data))
	}
	return err
}

func (d *draft) Stage(_ context.Context, file File, write func(io.Writer) error) (File, error) {
	if err := d.file.Truncate(d.size); err != nil { // of what a failed write has left
		return file, err
	}
	if err := write(io.NewOffsetWriter(d.file, d.size)); err != nil {
		return file, err
	}
	name := stagedName(file)
	err := inDirectory(localDisk{}, path.Dir(name), func() error {
		return unix.Linkat(unix.AT_FDCWD, d.handle(), unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW)
	})
	if errors.Is(err, unix.EXDEV) { // another disk has been mounted there
		return file, errors.Join(ErrLost, err)
	}
	if err != nil {
		return file, &os.PathError{Op: "link", Path: name, Err: err}
	}
	if err := d.file.Sync(); err != nil {
		return file, errors.Join(ErrLost, err) // a second try would succeed, without the data
	}
	return file, nil
}

func (d *draft) Close() error { return d.file.Close() }
