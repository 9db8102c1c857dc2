package s3

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
)

// manifest lists, by offset, the chunks in which one link of a chain differs from the link before.
type manifest map[int64]chunk

// chunk names an object. The zero value stands for a chunk that has become all zeros.
type chunk struct {
	Key      string `json:"key,omitempty"`
	Checksum string `json:"sha256,omitempty"`
}

func manifestKey(link int) string { return fmt.Sprintf("%d/manifest", link) }

func chunkKey(link int, offset int64) string { return fmt.Sprintf("%d/%d", link, offset) }

// writeManifest puts the manifest's own checksum on the first line.
func (b *Bucket) writeManifest(ctx context.Context, link int, m manifest) error {
	content, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return b.put(ctx, manifestKey(link), append([]byte(checksum(content)+"\n"), content...))
}

func (b *Bucket) readManifest(ctx context.Context, link int) (manifest, error) {
	object, err := b.get(ctx, manifestKey(link))
	if err != nil {
		return nil, err
	}
	var m manifest
	sum, content, _ := bytes.Cut(object, []byte("\n"))
	if string(sum) != checksum(content) || json.Unmarshal(content, &m) != nil {
		return nil, badChecksum(manifestKey(link))
	}
	return m, nil
}

func badChecksum(key string) error {
	return fmt.Errorf("%w: object %s fails its checksum", ErrDamaged, key)
}

// Upload stores, as a new link, the chunks of the image whose index differs from the one before.
func (b *Bucket) Upload(ctx context.Context, link int, image io.ReaderAt, before, now Index) error {
	if err := b.create(ctx); err != nil {
		return err
	}
	changes := manifest{}
	for offset := range before {
		if now[offset] == "" {
			changes[offset] = chunk{}
		}
	}
	for _, offset := range slices.Sorted(maps.Keys(now)) {
		sum := now[offset]
		if before[offset] == sum {
			continue
		}
		content := make([]byte, ChunkSize)
		if err := readChunk(image, offset, content); err != nil {
			return fmt.Errorf("read the snapshot: %w", err)
		}
		changes[offset] = chunk{Key: chunkKey(link, offset), Checksum: sum}
		if err := b.put(ctx, changes[offset].Key, content); err != nil {
			return err
		}
	}
	return b.writeManifest(ctx, link, changes)
}

// Restore writes a chain, given newest link first, into an image that is all zeros.
func (b *Bucket) Restore(ctx context.Context, chain []int, image io.WriterAt) error {
	whole := manifest{}
	for _, link := range slices.Backward(chain) {
		changes, err := b.readManifest(ctx, link)
		if err != nil {
			return err
		}
		maps.Copy(whole, changes)
	}
	for _, offset := range slices.Sorted(maps.Keys(whole)) {
		c := whole[offset]
		if c.Key == "" {
			continue
		}
		content, err := b.get(ctx, c.Key)
		if err != nil {
			return err
		}
		if checksum(content) != c.Checksum {
			return badChecksum(c.Key)
		}
		if _, err := image.WriteAt(content, offset); err != nil {
			return fmt.Errorf("write the volume: %w", err)
		}
	}
	return nil
}

// Fold makes the next link stand for both, and removes the old one. After an error both still restore.
func (b *Bucket) Fold(ctx context.Context, old, next int) error {
	older, err := b.readManifest(ctx, old)
	if err != nil {
		return err
	}
	newer, err := b.readManifest(ctx, next)
	if err != nil {
		return err
	}
	for _, offset := range slices.Sorted(maps.Keys(older)) {
		c := older[offset]
		if _, changed := newer[offset]; changed {
			continue
		}
		// As with simplyblock, all of a link's objects have its number in their keys.
		if c.Key != "" {
			content, err := b.get(ctx, c.Key)
			if c.Key = chunkKey(next, offset); err == nil {
				err = b.put(ctx, c.Key, content)
			}
			if err != nil {
				return err
			}
		}
		newer[offset] = c
	}
	if err := b.writeManifest(ctx, next, newer); err != nil {
		return err
	}
	b.discardLink(ctx, old, older)
	return nil
}

// Delete removes what it can of a link.
func (b *Bucket) Delete(ctx context.Context, link int) {
	chunks, _ := b.readManifest(ctx, link) // Without it, the chunks stay behind.
	b.discardLink(ctx, link, chunks)
}

func (b *Bucket) discardLink(ctx context.Context, link int, chunks manifest) {
	for _, offset := range slices.Sorted(maps.Keys(chunks)) {
		if key := chunks[offset].Key; key != "" {
			b.discard(ctx, key)
		}
	}
	b.discard(ctx, manifestKey(link))
}

// Corrupt changes one byte in the link's first chunk, or in its manifest if it has none.
func (b *Bucket) Corrupt(ctx context.Context, link int) error {
	chunks, err := b.readManifest(ctx, link)
	if err != nil {
		return err
	}
	key := manifestKey(link)
	maps.DeleteFunc(chunks, func(_ int64, c chunk) bool { return c.Key == "" })
	if len(chunks) > 0 {
		key = chunks[slices.Min(slices.Collect(maps.Keys(chunks)))].Key
	}
	content, err := b.get(ctx, key)
	if err != nil {
		return err
	}
	if len(content) == 0 {
		return badChecksum(key)
	}
	content[0]++
	return b.put(ctx, key, content)
}
