package sandbox

import (
	"net"
	"testing"
)

// DeadHost gives an address that hangs up on everyone. Unlike a closed port, no other test can come to listen on it.
func DeadHost(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			connection.Close()
		}
	}()
	return "https://" + listener.Addr().String()
}
