//go:build !linux

package store

import "errors"

func (localDisk) draft(string) (Draft, error) { return nil, errors.ErrUnsupported }
