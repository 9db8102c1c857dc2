package canary

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
)

const blocksPerRead = 256

// Reading is what was found on the volume.
type Reading struct {
	// Blocks counts those that could be read, and Checksum is their SHA-256.
	Blocks   int64  `json:"blocks"`
	Checksum string `json:"checksum"`
	// Wrong counts those of them that differ from what was written.
	Wrong      int64 `json:"wrong"`
	FirstWrong int64 `json:"firstWrong"`
	// Error says why the rest could not be read.
	Error string `json:"error,omitempty"`
}

// Read reads the first blocks of the file, and compares each with what Write put there.
func Read(ctx context.Context, file File, seed string, blocks int64) (reading Reading) {
	sum, room, want := sha256.New(), buffer(blocksPerRead), make([]byte, BlockSize)
	for reading.Blocks < blocks {
		found := room[:min(blocksPerRead, blocks-reading.Blocks)*BlockSize]
		_, err := file.ReadAt(found, reading.Blocks*BlockSize)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			reading.Error = fmt.Sprintf("reading from block %d on: %v", reading.Blocks, err)
			break
		}
		sum.Write(found)
		for block := range slices.Chunk(found, BlockSize) {
			if fill(want, seed, reading.Blocks); !bytes.Equal(block, want) {
				if reading.Wrong++; reading.Wrong == 1 {
					reading.FirstWrong = reading.Blocks
				}
			}
			reading.Blocks++
		}
	}
	reading.Checksum = hex.EncodeToString(sum.Sum(nil))
	return reading
}
