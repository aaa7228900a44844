package ssh

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"
	"k8s.io/client-go/rest"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/memo"
	"terraform-provider-farrier/internal/client/transport"
)

const (
	keepAliveInterval = 15 * time.Second
	bootstrapGrace    = 30 * time.Second
)

// Tunnel reaches one cluster through one SSH host. It is safe for concurrent use, and connects when first used.
type Tunnel struct {
	config     Config
	keepAlive  time.Duration
	shared     memo.Map[struct{}, *connection]
	dropping   sync.Mutex
	kubeconfig memo.Map[struct{}, *rest.Config]
	health     transport.Endpoint
	// loginErr is a refused login, which is not tried again: one attempt for each resource would get this machine banned.
	loginErr error
	// apiDown is when the host last found the API server's port closed.
	apiDown atomic.Pointer[time.Time]
}

// New checks config, and touches neither files nor the network.
func New(config Config) (*Tunnel, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	return &Tunnel{config: config, keepAlive: keepAliveInterval}, nil
}

func (t *Tunnel) host() hop { return hop{Login: t.config.Login} }

func (t *Tunnel) connection(ctx context.Context) (*connection, error) {
	return t.shared.Get(ctx, struct{}{}, func() (*connection, error) {
		if t.loginErr != nil {
			return nil, t.loginErr
		}
		conn, err := t.config.connect(ctx)
		if err == nil {
			go t.sendKeepAlives(conn)
		} else if failure.Is(err, failure.Forbidden) {
			t.loginErr = err
		}
		return conn, err
	})
}

// drop ends a connection, so that the next caller makes another.
func (t *Tunnel) drop(conn *connection) {
	t.dropping.Lock()
	if current, _ := t.shared.Peek(struct{}{}); current == conn {
		t.shared.Forget(struct{}{})
	}
	t.dropping.Unlock()
	conn.close()
}

// sendKeepAlives notices a host that has silently gone, and keeps firewalls from dropping an idle connection.
func (t *Tunnel) sendKeepAlives(conn *connection) {
	defer t.drop(conn)
	for {
		time.Sleep(t.keepAlive)
		unanswered := time.AfterFunc(t.keepAlive, conn.close)
		_, _, err := conn.SendRequest("keepalive@openssh.com", true, nil)
		if !unanswered.Stop() || err != nil {
			return
		}
	}
}

// dial connects from the host to address. Names are resolved there.
func (t *Tunnel) dial(ctx context.Context, _, address string) (net.Conn, error) {
	for firstTry := true; ; firstTry = false {
		conn, err := t.connection(ctx)
		if err != nil {
			return nil, err
		}
		forwarded, err := conn.forward(ctx, t.host().String(), address)
		if err == nil {
			return forwarded, nil
		}
		if _, refused := errors.AsType[*ssh.OpenChannelError](err); refused {
			t.apiDown.Store(new(time.Now()))
		} else if failure.Is(err, failure.Unreachable) && ctx.Err() == nil {
			t.drop(conn)
			if firstTry {
				continue
			}
		}
		return nil, fmt.Errorf("ssh: %w", err)
	}
}

// retryDuringBootstrap makes a 403 transient if the API server has only just come up.
// "kubeadm init" writes admin.conf first, starts the server next, and grants that user its permissions last.
func (t *Tunnel) retryDuringBootstrap(next http.RoundTripper) http.RoundTripper {
	return transport.RoundTripper(func(request *http.Request) (*http.Response, error) {
		reply, err := next.RoundTrip(request)
		down := t.apiDown.Load()
		justStarted := down != nil && time.Since(*down) < bootstrapGrace
		if err == nil && reply.StatusCode == http.StatusForbidden && justStarted {
			reply.Body.Close()
			return nil, starting("the API server has just started, and does not let the kubeconfig's user in yet")
		}
		return reply, err
	})
}
