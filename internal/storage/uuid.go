package storage

import (
	"strings"

	"github.com/google/uuid"
)

// ParseUUID returns a UUID in the backend's spelling, whatever case it was typed in.
func ParseUUID(text string) (string, bool) {
	id, err := uuid.Parse(strings.TrimSpace(text))
	if err != nil {
		return "", false
	}
	return id.String(), true
}
