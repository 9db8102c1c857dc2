package soak_test

import (
	"net/http"
	"sync/atomic"
)

// barrier holds the operator's requests back while it is closed.
type barrier struct{ opened atomic.Pointer[chan struct{}] }

// close returns the function that opens the barrier again.
func (b *barrier) close() (open func()) {
	opened := make(chan struct{})
	b.opened.Store(&opened)
	return func() {
		b.opened.Store(nil)
		close(opened)
	}
}

func (b *barrier) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if opened := b.opened.Load(); opened != nil {
			<-*opened
		}
		next.ServeHTTP(w, r)
	})
}
