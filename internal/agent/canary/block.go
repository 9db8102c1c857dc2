package canary

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"unsafe"
)

// BlockSize is that of each write.
const BlockSize = 4096

// fill gives a block the content that only this seed and number have, so that one which is lost, old or misplaced shows.
func fill(block []byte, seed string, number int64) {
	_, _ = rand.NewChaCha8(sha256.Sum256(fmt.Appendf(nil, "%s/%d", seed, number))).Read(block) // It cannot fail.
}

// buffer returns room for that many blocks, aligned as direct I/O demands.
func buffer(blocks int) []byte {
	room := make([]byte, (blocks+1)*BlockSize)
	skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(room))) % BlockSize)
	return room[skip : skip+blocks*BlockSize]
}
