package s3

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
)

// ChunkSize is the unit in which changes are found, uploaded and checked.
const ChunkSize = 64 << 10

var zeros [ChunkSize]byte

// Index holds, by offset, the checksum of each chunk of an image that is not all zeros.
type Index map[int64]string

// Add indexes the chunks that the bytes from start to end touch.
func (x Index) Add(image io.ReaderAt, start, end int64) error {
	content := make([]byte, ChunkSize)
	for offset := start - start%ChunkSize; offset < end; offset += ChunkSize {
		if err := readChunk(image, offset, content); err != nil {
			return err
		}
		if !bytes.Equal(content, zeros[:]) {
			x[offset] = checksum(content)
		}
	}
	return nil
}

// readChunk reads zeros beyond the image's end.
func readChunk(image io.ReaderAt, offset int64, content []byte) error {
	n, err := image.ReadAt(content, offset)
	if errors.Is(err, io.EOF) {
		clear(content[n:])
		return nil
	}
	return err
}

func checksum(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}
