package canary

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash"
	"io"
	"sync"
	"time"
)

const (
	// Pace is the pause between two writes.
	Pace        = 100 * time.Millisecond
	reportEvery = time.Second
)

// Progress covers all of a writer's life so far, so a report that nobody has read is no loss.
type Progress struct {
	Elapsed time.Duration `json:"elapsed"`
	// Writes counts the blocks that were acknowledged and read straight back, and Checksum is their SHA-256.
	Writes   int64  `json:"writes"`
	Checksum string `json:"checksum"`
	// LongestStall is the longest that a block was overdue, including one that is overdue now.
	LongestStall time.Duration `json:"longestStall"`
	Errors       int           `json:"errors"`
	FirstError   string        `json:"firstError,omitempty"`
}

// tally is what the writer shares with its reporter, which must go on while a write hangs.
type tally struct {
	mu       sync.Mutex
	progress Progress
	sum      hash.Hash
	// due is when the next block should be written.
	began, due time.Time
}

// Write appends blocks until ctx ends or the lifetime is over. After an error it tries the same block again.
func Write(ctx context.Context, file File, seed string, lifetime time.Duration, out io.Writer) {
	ctx, cancel := context.WithTimeout(ctx, lifetime)
	defer cancel()
	t := &tally{sum: sha256.New(), began: time.Now(), due: time.Now()}
	var reporting sync.WaitGroup
	defer reporting.Wait()
	reporting.Go(func() {
		for pause(ctx, reportEvery) {
			_ = json.NewEncoder(out).Encode(t.report()) // The drill fails when it hears nothing.
		}
	})
	block, echo := buffer(1), buffer(1)
	for number, going := int64(0), true; going; going = pause(ctx, Pace) {
		fill(block, seed, number)
		err := put(file, block, echo, number)
		if t.record(block, err); err == nil {
			number++
		}
	}
}

func put(file File, block, echo []byte, number int64) error {
	if _, err := file.WriteAt(block, number*BlockSize); err != nil {
		return fmt.Errorf("writing block %d: %w", number, err)
	}
	if _, err := file.ReadAt(echo, number*BlockSize); err != nil {
		return fmt.Errorf("reading block %d: %w", number, err)
	}
	if !bytes.Equal(block, echo) {
		return fmt.Errorf("block %d was acknowledged, but reads back differently", number)
	}
	return nil
}

func (t *tally) record(block []byte, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := &t.progress
	if err != nil {
		p.Errors, p.FirstError = p.Errors+1, cmp.Or(p.FirstError, err.Error())
		return
	}
	t.sum.Write(block)
	p.Writes, p.LongestStall, t.due = p.Writes+1, max(p.LongestStall, time.Since(t.due)), time.Now().Add(Pace)
}

func (t *tally) report() Progress {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := t.progress
	p.Elapsed, p.LongestStall, p.Checksum = time.Since(t.began), max(p.LongestStall, time.Since(t.due)), hex.EncodeToString(t.sum.Sum(nil))
	return p
}

// pause reports whether ctx has outlasted it.
func pause(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}
