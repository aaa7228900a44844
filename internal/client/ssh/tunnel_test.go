package ssh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sync/errgroup"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/sshd"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
)

func TestRequestsShareOneConnectionWhichIsMadeAgainAfterADrop(t *testing.T) {
	server, config := controlPlane(t)
	bastion := sshd.Start(t)
	config.Bastion = loginTo(bastion)
	client := must(connect(patient(t), config))

	for i, drop := range []func(){func() {}, server.Drop, bastion.Drop} {
		drop()
		var requests errgroup.Group
		for range 20 {
			requests.Go(func() error { return listNamespaces(patient(t), client) })
		}
		if err := requests.Wait(); err != nil {
			t.Fatal(err)
		}
		if server.Accepted() != i+1 || bastion.Accepted() != i+1 {
			t.Fatalf("after %d drops: %d connections to the host and %d to the bastion", i, server.Accepted(), bastion.Accepted())
		}
	}
}

func TestTheBastionIsVerifiedAndGetsTheHostsKeyUnlessItHasItsOwn(t *testing.T) {
	server, config := controlPlane(t)
	bastion := sshd.Start(t)
	config.Bastion = Login{Host: sshd.Host, Port: bastion.Port, HostKey: server.HostKey.Public}
	expectFailure(t, config, failure.Refused, "host key of the bastion", ssh.FingerprintSHA256(bastion.HostKey.Signer.PublicKey()), "bastion_host_key")
	config.Bastion.HostKey = bastion.HostKey.Public
	expectFailure(t, config, failure.Forbidden, "the bastion", "refused the login")
	if server.Accepted() != 0 {
		t.Error("the host was reached without the bastion")
	}
	bastion.WriteFile("authorized_keys", server.Key.Public)
	expectReached(t, config)

	config.Login.HostKey = bastion.HostKey.Public
	expectFailure(t, config, failure.Refused, "does not match host_key")
}

func TestTheAPIIsReachedOnlyThroughTheHost(t *testing.T) {
	_, config := controlPlane(t, "AllowTcpForwarding no")
	expectFailure(t, config, failure.Refused, "AllowTcpForwarding")
}

// relay passes connections on to address while open says so. Otherwise it swallows what they send.
func relay(t *testing.T, listener net.Listener, address string, open func() bool) {
	serve(t, listener, func(conn net.Conn) {
		target, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		defer target.Close()
		go func() { _, _ = io.Copy(conn, target) }()
		for buffer := make([]byte, 1<<15); err == nil; {
			var n int
			if n, err = conn.Read(buffer); open() {
				_, _ = target.Write(buffer[:n])
			}
		}
	})
}

func TestAWriteWaitsThroughEachStageOfABoot(t *testing.T) {
	server := sshd.Start(t)
	server.SetDown(true)
	config := Config{Login: loginTo(server), KubeconfigPath: filepath.Join(server.Dir, "admin.conf"), Sudo: true}
	reads := filepath.Join(server.Dir, "read.")
	server.WriteFile("sudo", "#!/bin/sh\nshift\n\"$@\"\nstatus=$?\ntouch "+reads+"$status\nexit $status\n")

	err := reach(retry.WithBudget(t.Context(), 0), config)
	if !failure.Is(err, failure.Unreachable) || !failure.Of(err).Starting {
		t.Fatalf("a plan should find the host starting: %v", err)
	}

	// The API server's port is one that nothing listens on, until the host is told to send it on.
	tunnel := must(New(config))
	user := cluster.User(t)
	var apiUp atomic.Bool
	done := make(chan error, 1)
	ctx := patient(t)
	mark := cluster.Mark(t)
	go func() {
		restConfig, err := tunnel.RESTConfig(ctx)
		if err != nil {
			done <- err
			return
		}
		restConfig.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
			if !apiUp.Load() {
				address = closedPort(t)
			}
			return tunnel.dial(ctx, network, address)
		}
		done <- listNamespaces(ctx, must(kube.New("lab", restConfig)))
	}()

	sandbox.Eventually(t, "more attempts", func() bool { return server.Refused() > 2 })
	server.SetDown(false)
	sandbox.Eventually(t, "a failed read", func() bool { return len(must(filepath.Glob(reads+"1"))) > 0 })
	server.WriteFile("admin.conf", cluster.Kubeconfig(user.Token))
	sandbox.Eventually(t, "a closed port", func() bool { return tunnel.apiDown.Load() != nil })
	apiUp.Store(true)
	sandbox.Eventually(t, "a forbidden request", func() bool {
		tunnel.apiDown.Store(new(time.Now().Add(time.Hour))) // however slow this machine, the server has only just started
		return len(cluster.Since(t, mark).Where(func(r sandbox.Request) bool { return r.User == user.Name })) > 0
	})
	cluster.Grant(t, user.Name, sandbox.Rule{Resources: []string{"namespaces"}, Verbs: []string{"list"}})
	if err := <-done; err != nil {
		t.Fatal(err)
	}
}

// closedPort gives the near end of a connection: a port that nobody else can take, and on which nothing listens.
func closedPort(t *testing.T) string {
	conn := must(net.Dial("tcp", strings.TrimPrefix(cluster.Host, "https://")))
	t.Cleanup(func() { conn.Close() })
	return conn.LocalAddr().String()
}

func TestAConnectionThatFallsSilentIsDropped(t *testing.T) {
	server, config := controlPlane(t)
	var silent atomic.Bool
	listener := must(net.Listen("tcp", sshd.Host+":0"))
	relay(t, listener, fmt.Sprintf("%s:%d", sshd.Host, server.Port), func() bool { return !silent.Load() })
	config.Login.Port = listener.Addr().(*net.TCPAddr).Port
	tunnel := must(New(config))
	tunnel.keepAlive = 100 * time.Millisecond

	first := must(tunnel.connection(t.Context()))
	silent.Store(true)
	sandbox.Eventually(t, "the drop", func() bool { current, _ := tunnel.shared.Peek(struct{}{}); return current != first })
}

func TestCancellationEndsAHandshakeAndARead(t *testing.T) {
	t.Run("handshake", func(t *testing.T) {
		ctx, cancel := context.WithCancel(patient(t))
		defer cancel()
		listener := must(net.Listen("tcp", sshd.Host+":0"))
		serve(t, listener, func(conn net.Conn) {
			cancel()
			_, _ = io.Copy(io.Discard, conn)
		})
		err := reach(ctx, Config{Login: Login{Host: sshd.Host, Port: listener.Addr().(*net.TCPAddr).Port, Password: "a"}, InsecureIgnoreHostKey: true, KubeconfigPath: "a"})
		if !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	})
	t.Run("read", func(t *testing.T) {
		server, config := controlPlane(t)
		config.Sudo = true
		started := filepath.Join(server.Dir, "started")
		server.WriteFile("sudo", "#!/bin/sh\ntouch "+started+"\nwhile test -e "+started+"; do sleep 0.1; done\n")
		ctx, cancel := context.WithCancel(patient(t))
		defer cancel()
		done := make(chan error)
		go func() { done <- reach(ctx, config) }()
		sandbox.Eventually(t, "the command", func() bool { return len(must(filepath.Glob(started))) > 0 })
		cancel()
		if err := <-done; !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	})
}
