package backend

import (
	"encoding/binary"
	"math/rand/v2"
	"time"

	"github.com/google/uuid"
)

func seededSource(seed uint64) *rand.ChaCha8 {
	if seed == 0 {
		return nil
	}
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	return rand.NewChaCha8(key)
}

func (b *Backend) newID() string {
	if b.seeded == nil {
		return uuid.NewString()
	}
	return uuid.Must(uuid.NewRandomFromReader(b.seeded)).String() // A ChaCha8 never fails.
}

// jitter gives each piece of background work an instant of its own, so that the seed orders them
// and Go's scheduler does not.
func (b *Backend) jitter() time.Duration {
	if b.seeded == nil {
		return 0
	}
	return 1 + time.Duration(b.seeded.Uint64()%uint64(time.Millisecond))
}
