package storage

import (
	"errors"
)

// The backend client's errors match these with errors.Is, so that code which must not import the client can tell them apart.
var (
	// ErrRefused means that the backend itself turned a call down, so the call had no effect.
	ErrRefused = errors.New("refused by the backend")
	// ErrNotFound means that the backend does not know the object.
	ErrNotFound = errors.New("unknown to the backend")
)
