package storage

import (
	"errors"
)

// Errors of the client and the observer match these, so that code which imports neither can tell them apart.
var (
	// ErrRefused means that the backend itself turned a call down, so the call had no effect.
	ErrRefused = errors.New("refused by the backend")
	// ErrClusterNotFound means that the backend does not know the cluster at all.
	ErrClusterNotFound = errors.New("unknown cluster")
)
