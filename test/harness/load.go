package harness

import "github.com/stretchr/testify/require"

// Load sets a volume's IOPS, which raise the latency of whichever node holds it. 0 ends the load.
func (e *Env) Load(volume Volume, iops int) {
	e.t.Helper()
	require.NoError(e.t, e.Backend.SetLoad(volume.ID, iops))
}
