package ssh

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/crypto/ssh"
	"k8s.io/client-go/rest"

	"terraform-provider-farrier/internal/base/failure"
)

const (
	maxKubeconfig   = 1 << 20
	maxStderrQuoted = 300
	readTimeout     = time.Minute
)

// defaultPaths are where kubeadm, RKE2 and k3s keep the administrator's kubeconfig.
var defaultPaths = []string{"/etc/kubernetes/admin.conf", "/etc/rancher/rke2/rke2.yaml", "/etc/rancher/k3s/k3s.yaml"}

// missingFile matches the error of GNU's, BusyBox's and BSD's cat, and not that of a shell which lacks sudo.
var missingFile = regexp.MustCompile(`(?m)^\S*cat: .*No such file`)

// RESTConfig gives a configuration that dials from the host. The kubeconfig is read there once, with retries.
func (t *Tunnel) RESTConfig(ctx context.Context) (config *rest.Config, err error) {
	err = t.health.Call(ctx, func() (err error) {
		config, err = t.kubeconfig.Get(ctx, struct{}{}, func() (*rest.Config, error) { return t.readKubeconfig(ctx) })
		return err
	})
	return config, err
}

func (t *Tunnel) readKubeconfig(ctx context.Context) (*rest.Config, error) {
	paths := defaultPaths
	if t.config.KubeconfigPath != "" {
		paths = []string{t.config.KubeconfigPath}
	}
	for _, path := range paths {
		text, err := t.read(ctx, path)
		if err != nil {
			return nil, err
		}
		if len(text) == 0 {
			continue
		}
		config, err := parseKubeconfig(text)
		if err != nil {
			return nil, failure.New(failure.Refused, "ssh: %s on %s: %w", path, t.host(), err)
		}
		config.Dial = t.dial
		config.Proxy = func(*http.Request) (*url.URL, error) { return nil, nil } // HTTPS_PROXY describes this machine, not the host
		config.Wrap(t.retryDuringBootstrap)
		return config, nil
	}
	return nil, starting("ssh: %s has no kubeconfig at %s yet; if it is elsewhere, set kubeconfig_path", t.host(), strings.Join(paths, " or "))
}

// read gives a file's content, or nothing if there is no such file.
func (t *Tunnel) read(ctx context.Context, path string) ([]byte, error) {
	conn, err := t.connection(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { t.drop(conn) })() // a session takes no context

	stdout, stderr := &limitedBuffer{full: cancel}, &limitedBuffer{full: cancel}
	err = conn.run(readCommand(path, t.config.Sudo), stdout, stderr)
	_, exited := errors.AsType[*ssh.ExitError](err)
	message := strings.Join(strings.Fields(stderr.content.String()), " ")
	switch {
	case stdout.overflowed:
		return nil, failure.New(failure.Refused, "ssh: %s on %s is larger than %d MiB, so it is no kubeconfig; check kubeconfig_path", path, t.host(), maxKubeconfig>>20)
	case err == nil:
		return bytes.TrimSpace(stdout.content.Bytes()), nil
	case !exited:
		t.drop(conn)
		return nil, starting("ssh: reading %s on %s: %w", path, t.host(), errors.Join(ctx.Err(), err))
	case missingFile.MatchString(stderr.content.String()):
		return nil, nil
	}
	remedy := "if only root may read it, set sudo = true"
	if t.config.Sudo {
		remedy = "sudo must let the user run cat without a password"
	}
	return nil, failure.New(failure.Forbidden, "ssh: cannot read %s on %s (%.*s); %s", path, t.host(), maxStderrQuoted, message, remedy)
}

// readCommand runs only cat, so that a rule in sudoers can be as narrow as that.
// The locale is fixed because nothing but cat's message tells a missing file from a forbidden one.
func readCommand(path string, sudo bool) string {
	words := []string{"env", "LC_ALL=C"}
	if sudo {
		words = append(words, "sudo", "-n")
	}
	// Commands start in the user's home directory. The ./ keeps a name such as "-" from being an option.
	if !strings.HasPrefix(path, "/") {
		path = "./" + strings.TrimPrefix(path, "~/")
	}
	return shellescape.QuoteCommand(append(words, "cat", path))
}

func (c *connection) run(command string, stdout, stderr *limitedBuffer) error {
	session, err := c.NewSession()
	if err != nil {
		return fmt.Errorf("opening a session: %w", err)
	}
	defer session.Close()
	session.Stdout, session.Stderr = stdout, stderr
	return session.Run(command)
}

// limitedBuffer calls full in place of growing past maxKubeconfig.
type limitedBuffer struct {
	content    bytes.Buffer
	full       func()
	overflowed bool
}

func (b *limitedBuffer) Write(p []byte) (int, error) {
	if b.content.Len()+len(p) > maxKubeconfig {
		b.overflowed = true
		b.full()
		return 0, errors.New("too much output")
	}
	return b.content.Write(p)
}
