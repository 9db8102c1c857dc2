package s3

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// ErrDamaged means that an object is missing or fails its checksum, which no retry will mend.
var ErrDamaged = errors.New("the backup is damaged")

// Bucket holds one cluster's backups. It is created with the first of them.
type Bucket struct {
	client   *minio.Core
	name     string
	exists   atomic.Bool
	uploaded *atomic.Int64
}

// Open dials nothing yet. The size of each object that it stores is added to uploaded.
func Open(target Target, name string, transport http.RoundTripper, uploaded *atomic.Int64) (*Bucket, error) {
	endpoint, err := url.Parse(target.Endpoint)
	if err != nil || endpoint.Host == "" || strings.Trim(endpoint.Path, "/") != "" {
		return nil, fmt.Errorf("the S3 endpoint %q is not of the form http(s)://host:port", target.Endpoint)
	}
	client, err := minio.NewCore(endpoint.Host, &minio.Options{
		Creds:  credentials.NewStaticV4(target.AccessKeyID, target.SecretAccessKey, ""),
		Secure: endpoint.Scheme == "https", Transport: transport, Region: "us-east-1", BucketLookup: minio.BucketLookupPath,
		MaxRetries: 1, // The backend's tasks do the retrying.
	})
	if err != nil {
		return nil, fmt.Errorf("the S3 endpoint %q: %w", target.Endpoint, err)
	}
	return &Bucket{client: client, name: name, uploaded: uploaded}, nil
}

// Exists asks the server.
func (b *Bucket) Exists(ctx context.Context) (bool, error) { return b.client.BucketExists(ctx, b.name) }

func (b *Bucket) create(ctx context.Context) error {
	if b.exists.Load() {
		return nil
	}
	if err := b.client.MakeBucket(ctx, b.name, minio.MakeBucketOptions{}); err != nil {
		if found, _ := b.client.BucketExists(ctx, b.name); !found {
			return fmt.Errorf("create bucket %s: %w", b.name, err)
		}
	}
	b.exists.Store(true)
	return nil
}

func (b *Bucket) put(ctx context.Context, key string, content []byte) error {
	options := minio.PutObjectOptions{DisableContentSha256: true}
	if _, err := b.client.PutObject(ctx, b.name, key, bytes.NewReader(content), int64(len(content)), "", "", options); err != nil {
		return fmt.Errorf("write object %s: %w", key, err)
	}
	b.uploaded.Add(int64(len(content)))
	return nil
}

func (b *Bucket) get(ctx context.Context, key string) ([]byte, error) {
	body, _, _, err := b.client.GetObject(ctx, b.name, key, minio.GetObjectOptions{})
	if minio.ToErrorResponse(err).StatusCode == http.StatusNotFound {
		return nil, fmt.Errorf("%w: object %s is missing", ErrDamaged, key)
	}
	if err != nil {
		return nil, fmt.Errorf("read object %s: %w", key, err)
	}
	defer body.Close()
	content, err := io.ReadAll(body)
	if err != nil {
		return nil, fmt.Errorf("read object %s: %w", key, err)
	}
	return content, nil
}

// discard ignores errors: as with simplyblock, the object then stays behind.
func (b *Bucket) discard(ctx context.Context, key string) {
	_ = b.client.RemoveObject(ctx, b.name, key, minio.RemoveObjectOptions{})
}
