package ssh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"

	"terraform-provider-farrier/internal/base/failure"
)

const (
	dialTimeout = 10 * time.Second
	// loginTimeout leaves time for an agent that asks for confirmation.
	loginTimeout = time.Minute
)

// connection is a login to the host, with the one to the bastion that carries it.
type connection struct {
	*ssh.Client
	bastion *connection
}

// close begins with the outermost connection, since closing an inner one writes to it, and that may hang.
func (c *connection) close() {
	if c != nil {
		c.bastion.close()
		c.Close()
	}
}

func (c Config) connect(ctx context.Context) (*connection, error) {
	var via *connection
	for _, h := range c.hops() {
		client, err := c.login(ctx, h, via)
		if err != nil {
			via.close()
			return nil, fmt.Errorf("ssh: %w", err)
		}
		via = &connection{Client: client, bastion: via}
	}
	return via, nil
}

func (c Config) login(ctx context.Context, h hop, via *connection) (*ssh.Client, error) {
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	methods, err := c.authMethods(ctx, h)
	if err != nil {
		return nil, failure.New(failure.Refused, "%w", err)
	}
	trust, err := c.hostKeyPolicy(h)
	if err != nil {
		return nil, failure.New(failure.Refused, "%w", err)
	}
	conn, err := dial(ctx, h, via)
	if err != nil {
		return nil, err
	}

	// The handshake takes no context, so closing the connection cancels it. A host that accepts and then stays silent gets
	// the same time as one that does not accept.
	hangUp := func() { via.close(); conn.Close() }
	stopCancelling := context.AfterFunc(ctx, hangUp)
	silence := time.AfterFunc(dialTimeout, hangUp)
	defer silence.Stop()
	var verified atomic.Bool
	session, channels, requests, err := ssh.NewClientConn(conn, h.address(), &ssh.ClientConfig{
		User:              h.User,
		Auth:              methods,
		HostKeyAlgorithms: trust.algorithms(),
		HostKeyCallback: func(address string, remote net.Addr, key ssh.PublicKey) error {
			silence.Stop()
			if err := trust.verify(address, remote, key); err != nil {
				return failure.New(failure.Refused, "%w", err)
			}
			verified.Store(true)
			return nil
		},
	})
	if !stopCancelling() {
		return nil, starting("%s did not finish the login: %w", h, context.Cause(ctx))
	}
	if err != nil {
		return nil, h.loginFailure(err, verified.Load())
	}
	return ssh.NewClient(session, channels, requests), nil
}

func dial(ctx context.Context, h hop, via *connection) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	if via != nil {
		return via.forward(ctx, "the bastion", h.address())
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", h.address())
	if err != nil {
		return nil, starting("cannot connect to %s: %w", h, err)
	}
	return conn, nil
}

// forward has the host, called name in errors, connect to address.
func (c *connection) forward(ctx context.Context, name, address string) (net.Conn, error) {
	conn, err := c.DialContext(ctx, "tcp", address)
	if refusal, ok := errors.AsType[*ssh.OpenChannelError](err); ok && refusal.Reason == ssh.Prohibited {
		return nil, failure.New(failure.Refused, "%s does not allow forwarding to %s; check AllowTcpForwarding and PermitOpen in its sshd_config", name, address)
	} else if err != nil {
		return nil, starting("%s cannot connect to %s: %w", name, address, err)
	}
	return conn, nil
}

// loginFailure classifies an error by how far the handshake came, because the library's login errors have no type.
func (h hop) loginFailure(err error, verified bool) error {
	if refusal, ok := errors.AsType[*failure.Error](err); ok {
		return refusal
	}
	if _, ok := errors.AsType[*ssh.AlgorithmNegotiationError](err); ok {
		return failure.New(failure.Refused, "%s: %w", h, err)
	}
	_, isNetwork := errors.AsType[net.Error](err)
	hungUp := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	if isNetwork || hungUp || !verified {
		return starting("%s does not answer as an SSH server: %w", h, err)
	}
	return failure.New(failure.Forbidden, "%s refused the login of %q; check %suser and its key or password: %w", h, h.User, h.prefix, err)
}

// starting makes a transient failure of the kind that a booting host causes. No request has reached the cluster.
func starting(format string, args ...any) error {
	err := failure.Outage(fmt.Errorf(format, args...))
	err.Starting, err.Unsent = true, true
	return err
}
