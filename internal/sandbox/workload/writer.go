package workload

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	mathrand "math/rand/v2"
	"sync"
)

const (
	blockSize = 4 << 10
	maxSpan   = 4 << 20
)

// writer goes round and round the first blocks of one volume.
type writer struct {
	name   string
	volume Device
	// seed differs for each volume and run, so that nobody else's block passes for ours.
	seed [32]byte
	// unverified holds, for each slot, the sequence number of its acknowledged block, or 0.
	unverified []uint64

	mu           sync.Mutex
	report       Report
	firstProblem error
}

func newWriter(name string, volume Device) *writer {
	w := &writer{name: name, volume: volume, unverified: make([]uint64, min(maxSpan, volume.Size())/blockSize)}
	_, _ = rand.Read(w.seed[:]) // It never fails.
	return w
}

func (w *writer) run(ctx context.Context, pause func(context.Context)) {
	for sequence := uint64(1); ; sequence++ {
		// A block that cannot be read now is kept, to be judged later.
		if slot := int((sequence - 1) % uint64(len(w.unverified))); w.verify(slot) {
			w.write(slot, sequence)
		}
		if pause(ctx); ctx.Err() != nil {
			return
		}
	}
}

func (w *writer) write(slot int, sequence uint64) {
	if _, err := w.volume.WriteAt(w.block(sequence), int64(slot)*blockSize); err != nil {
		w.problem(&w.report.IOErrors, fmt.Errorf("write block %d: %w", sequence, err))
		return
	}
	w.unverified[slot] = sequence
	w.count(&w.report.BytesWritten)
}

// verify reads a slot back, and says whether it may now be overwritten.
func (w *writer) verify(slot int) bool {
	sequence := w.unverified[slot]
	if sequence == 0 {
		return true
	}
	found := make([]byte, blockSize)
	if _, err := w.volume.ReadAt(found, int64(slot)*blockSize); err != nil {
		w.problem(&w.report.IOErrors, fmt.Errorf("read block %d: %w", sequence, err))
		return false
	}
	if bytes.Equal(found, w.block(sequence)) {
		w.count(&w.report.BytesVerified)
	} else {
		w.problem(&w.report.Mismatches, fmt.Errorf("block %d at offset %d %s", sequence, slot*blockSize, diagnose(found)))
	}
	w.unverified[slot] = 0
	return true
}

func (w *writer) verifyAll() {
	for slot := range w.unverified {
		w.verify(slot)
	}
}

// block is a checksum of the rest, the sequence number, and filler that follows from the seed.
func (w *writer) block(sequence uint64) []byte {
	seed := w.seed
	binary.BigEndian.PutUint64(seed[:], sequence)
	block := make([]byte, blockSize)
	_, _ = mathrand.NewChaCha8(seed).Read(block) // It never fails.
	binary.BigEndian.PutUint64(block[4:], sequence)
	binary.BigEndian.PutUint32(block, crc32.ChecksumIEEE(block[4:]))
	return block
}

func diagnose(block []byte) string {
	if binary.BigEndian.Uint32(block) != crc32.ChecksumIEEE(block[4:]) {
		return "fails its checksum"
	}
	return fmt.Sprintf("holds another write, numbered %d", binary.BigEndian.Uint64(block[4:]))
}

func (w *writer) count(total *int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	*total += blockSize
}

func (w *writer) problem(counter *int, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	*counter++
	if w.firstProblem == nil {
		w.firstProblem = fmt.Errorf("%s: %w", w.name, err)
	}
}

func (w *writer) result() (Report, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.report, w.firstProblem
}
