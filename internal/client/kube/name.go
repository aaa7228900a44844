package kube

import "fmt"

// Name is what the user calls the cluster, for messages.
func (c *Client) Name() string { return c.name }

// Named gives a client with the same connection and caches, whose messages call the cluster by another name.
func (c *Client) Named(name string) *Client { return &Client{name: name, connection: c.connection} }

// Key is the same for all the names of one cluster. Whatever is kept per cluster is keyed by it, and never by a *Client.
type Key struct{ connection *connection }

func (c *Client) Key() Key { return Key{c.connection} }

// namedError keeps the cluster's name apart from the rest, so that an error from a shared cache can be renamed.
type namedError struct {
	cluster string
	err     error
}

func (e namedError) Error() string { return fmt.Sprintf("cluster %q: %v", e.cluster, e.err) }
func (e namedError) Unwrap() error { return e.err }

// withName makes an error begin with this client's name for the cluster, in place of any other. It leaves nil as it is.
func (c *Client) withName(err error) error {
	if err == nil {
		return nil
	}
	if named, ok := err.(namedError); ok { //nolint:errorlint // Unwrapping would drop what was put in front of the name.
		err = named.err
	}
	return namedError{c.name, err}
}
