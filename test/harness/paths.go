package harness

// WaitForPaths waits until the operator has confirmed a standby path for every running pod's volumes.
// Until then the safety budget counts on none. All of the cluster's nodes must be up.
func (e *Env) WaitForPaths() {
	e.t.Helper()
	e.Eventually(func() error { return e.Testbed.CheckPaths(e.t.Context()) })
}
