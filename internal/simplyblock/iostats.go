package simplyblock

import (
	"context"
	"time"

	"github.com/ballast-storage/ballast/internal/storage"
)

// VolumeIO returns a volume's samples of the last five minutes, oldest first. There may be none.
func (c *Client) VolumeIO(ctx context.Context, cluster string, volume storage.Volume) ([]storage.IO, error) {
	path := clusterRoute("{}/storage-pools/{}/volumes/{}/iostats", cluster, volume.PoolID, volume.ID).withQuery("history", "5m")
	return list[ioReply](ctx, c, path)
}

type ioReply struct {
	Date       int64   `json:"date"`
	ReadOPS    float64 `json:"read_io_ps"`
	WriteOPS   float64 `json:"write_io_ps"`
	ReadBytes  float64 `json:"read_bytes_ps"`
	WriteBytes float64 `json:"write_bytes_ps"`
}

func (r ioReply) plain() storage.IO {
	// The backend counts written bytes twice.
	return storage.IO{At: time.Unix(r.Date, 0), OPS: r.ReadOPS + r.WriteOPS, Bytes: r.ReadBytes + r.WriteBytes/2}
}
