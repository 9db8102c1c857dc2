package backupindex

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
)

const (
	// BucketPrefix begins the name that the backend gives a cluster's bucket. The cluster's UUID follows.
	BucketPrefix = "simplyblock-backup-"
	// keyPrefix cannot clash with the data, whose keys begin with a number.
	keyPrefix = "ballast/volumes/"
	// maxObject is several times what the most restore points of a policy take.
	maxObject = 64 << 20

	awsEndpoint = "https://s3.amazonaws.com"
)

// ErrNoBucket means that the S3 store has no such bucket.
var ErrNoBucket = errors.New("the bucket does not exist")

// Store opens buckets as the backend does, with a cluster's endpoint and keys.
type Store struct {
	Secrets client.Reader
	// Endpoint serves the clusters that name none. Default: Amazon's.
	Endpoint string
	// Transport must be set.
	Transport http.RoundTripper
	// Timeout bounds each call.
	Timeout time.Duration
}

// Bucket is one cluster's bucket.
type Bucket struct {
	client  *minio.Client
	cluster string
	timeout time.Duration
}

// Open returns the bucket of the cluster with that UUID, in the S3 store of another or the same cluster. It dials nothing yet.
func (s Store) Open(ctx context.Context, via *v1alpha1.StorageCluster, uuid string) (*Bucket, error) {
	settings := via.Spec.Backup
	if settings == nil {
		return nil, fmt.Errorf("StorageCluster %s has no spec.backup, which names the S3 store and its keys", via.Name)
	}
	var secret corev1.Secret
	if err := s.Secrets.Get(ctx, client.ObjectKey{Namespace: via.Namespace, Name: settings.CredentialsSecretRef.Name}, &secret); err != nil {
		return nil, fmt.Errorf("reading the keys of the S3 store: %w", err)
	}
	endpoint, err := url.Parse(cmp.Or(settings.LocalEndpoint, s.Endpoint, awsEndpoint))
	if err != nil || strings.Trim(endpoint.Path, "/") != "" {
		return nil, errors.New("the S3 endpoint is not of the form http(s)://host:port")
	}
	s3, err := minio.New(endpoint.Host, &minio.Options{
		Creds:  credentials.NewStaticV4(string(secret.Data["access_key_id"]), string(secret.Data["secret_access_key"]), ""),
		Secure: endpoint.Scheme == "https", Transport: s.Transport, MaxRetries: 1, // The controllers do the retrying.
	})
	if err != nil {
		return nil, fmt.Errorf("opening the S3 store: %w", err)
	}
	return &Bucket{client: s3, cluster: uuid, timeout: s.Timeout}, nil
}

// Name returns the bucket's name.
func (b *Bucket) Name() string { return BucketPrefix + b.cluster }

func key(volume string) string { return keyPrefix + volume + ".json" }

// explain leaves out what differs between two failures of one cause, so that a status does not change with each.
func (b *Bucket) explain(err error) error {
	if err == nil {
		return nil
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		err = network.Err
	} else if minio.ToErrorResponse(err).Code == minio.NoSuchBucket {
		err = ErrNoBucket
	}
	return fmt.Errorf("bucket %s: %w", b.Name(), err)
}

// ErrUnreadable means that an object is not of a format that this version of Ballast knows.
var ErrUnreadable = errors.New("it is damaged, or from a later version of Ballast")

// Read returns a volume's object, which has no backups if there is none.
func (b *Bucket) Read(ctx context.Context, id string) (*Volume, error) {
	ctx, cancel := context.WithTimeout(ctx, b.timeout)
	defer cancel()
	body, _, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.Name(), key(id), minio.GetObjectOptions{})
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		return &Volume{}, nil
	} else if err != nil {
		return nil, b.explain(err)
	}
	defer body.Close()
	content, err := io.ReadAll(io.LimitReader(body, maxObject))
	if err != nil {
		return nil, b.explain(err)
	}
	volume := &Volume{}
	if json.Unmarshal(content, volume) != nil || volume.Format != format || volume.Cluster != b.cluster || volume.ID != id {
		return nil, b.explain(fmt.Errorf("object %s: %w", key(id), ErrUnreadable))
	}
	return volume, nil
}

func (b *Bucket) write(ctx context.Context, id string, content []byte) error {
	ctx, cancel := context.WithTimeout(ctx, b.timeout)
	defer cancel()
	options := minio.PutObjectOptions{
		ContentType:          "application/json",
		SendContentMd5:       true,
		DisableContentSha256: true,
		DisableMultipart:     true,
	}
	_, err := b.client.PutObject(ctx, b.Name(), key(id), bytes.NewReader(content), int64(len(content)), options)
	return b.explain(err)
}

func (b *Bucket) remove(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(ctx, b.timeout)
	defer cancel()
	return b.explain(b.client.RemoveObject(ctx, b.Name(), key(id), minio.RemoveObjectOptions{}))
}

// Volumes returns the UUIDs of the volumes that have an object.
func (b *Bucket) Volumes(ctx context.Context) (ids []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, b.timeout)
	defer cancel()
	for object := range b.client.ListObjectsIter(ctx, b.Name(), minio.ListObjectsOptions{Prefix: keyPrefix}) {
		if object.Err != nil {
			return nil, b.explain(object.Err)
		}
		if id, ok := storage.ParseUUID(strings.TrimSuffix(path.Base(object.Key), ".json")); ok {
			ids = append(ids, id)
		}
	}
	return ids, b.explain(ctx.Err())
}

// Neighbours returns the names of the store's other backup buckets, as far as the keys may list them.
func (b *Bucket) Neighbours(ctx context.Context) (names []string) {
	ctx, cancel := context.WithTimeout(ctx, b.timeout)
	defer cancel()
	buckets, _ := b.client.ListBuckets(ctx)
	for _, bucket := range buckets {
		if strings.HasPrefix(bucket.Name, BucketPrefix) && bucket.Name != b.Name() {
			names = append(names, bucket.Name)
		}
	}
	return names
}

// Chain returns the records that a restore of a backup needs, newest first, or none if the backup is no restore point any more.
func (b *Bucket) Chain(ctx context.Context, volumeID, backup string) ([]storage.Backup, error) {
	volume, err := b.Read(ctx, volumeID)
	if err != nil {
		return nil, err
	}
	// The cluster may have been lost in a merge. Then the data tells how far that had come.
	entries := volume.chain(backup)
	for len(entries) > 1 && entries[len(entries)-1].Merging {
		left, err := b.holdsData(ctx, entries[len(entries)-1].Number)
		if err != nil {
			return nil, err
		} else if left {
			break
		}
		entries = entries[:len(entries)-1]
		entries[len(entries)-1].Previous = ""
	}
	records := make([]storage.Backup, len(entries))
	for i, entry := range entries {
		records[i] = volume.Record(entry)
	}
	return records, nil
}

func (b *Bucket) holdsData(ctx context.Context, number int64) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, b.timeout)
	defer cancel()
	for object := range b.client.ListObjectsIter(ctx, b.Name(), minio.ListObjectsOptions{Prefix: fmt.Sprintf("%d/", number), MaxKeys: 1}) {
		return true, b.explain(object.Err)
	}
	return false, b.explain(ctx.Err())
}
