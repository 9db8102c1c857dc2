package simplyblock

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"
)

var errNotPlainHTTP = errors.New("it takes connections but does not answer plain HTTP, so the token was not sent; " +
	"if it serves TLS, set tls.enabled in Ballast's chart (SB_TLS_SERVE)")

// dialPlain opens a connection without TLS. A server that expects TLS would refuse the request only
// after its token had crossed the network, so each connection first has the server prove that it
// speaks plain HTTP. TLS can be switched on at any time, which is why no answer is remembered.
func (c *Config) dialPlain(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := &net.Dialer{Timeout: c.Timeout}
	conn, err := dialer.DialContext(ctx, network, address)
	if err != nil || isLoopback(conn.RemoteAddr()) {
		return conn, err
	}
	if err := confirmPlainHTTP(ctx, conn, address, c.Timeout); err != nil {
		return nil, err
	}
	return dialer.DialContext(ctx, network, address)
}

func isLoopback(address net.Addr) bool {
	tcp, ok := address.(*net.TCPAddr)
	return ok && tcp.IP.IsLoopback()
}

// confirmPlainHTTP sends a request without a token over conn, and closes it. A TLS server hangs up
// on that, or answers 400.
func confirmPlainHTTP(ctx context.Context, conn net.Conn, address string, timeout time.Duration) error {
	defer func() { _ = conn.Close() }()
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, "http://"+address+"/", http.NoBody)
	if err != nil {
		return err
	}
	probe := &http.Client{
		Timeout:       timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DisableKeepAlives: true,
			DialContext:       func(context.Context, string, string) (net.Conn, error) { return conn, nil },
		},
	}
	response, err := probe.Do(request)
	if err != nil {
		return errNotPlainHTTP
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusBadRequest {
		return errNotPlainHTTP
	}
	return nil
}
