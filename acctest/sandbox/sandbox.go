// Package sandbox runs a real Kubernetes control plane on loopback: etcd,
// kube-apiserver and, on request, kube-controller-manager.
//
// There is no scheduler and no kubelet, so a test writes the status of nodes,
// pods and workloads itself. A package usually shares one sandbox:
//
//	var cluster *sandbox.Sandbox
//
//	func TestMain(m *testing.M) { sandbox.Main(m, sandbox.Options{}, &cluster) }
//
// Methods that take a testing.TB fail the test on an error. Commands use Start, Do and ApplyYAML.
package sandbox

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform-provider-farrier/acctest/process"
	"terraform-provider-farrier/acctest/tools"
)

// Patience limits every wait. It is far more than a busy machine needs, because only a failing test uses it up.
const Patience = 3 * time.Minute

// Options choose what a sandbox runs. The zero value is the cheapest: no controllers.
type Options struct {
	// Controllers runs the housekeeping controllers: service accounts and their token Secrets,
	// garbage collection, namespace deletion, the root CA ConfigMap, bootstrap signing, disruption
	// budgets, role aggregation, quotas, and the finalizers that protect volumes.
	Controllers bool
	// ExtraControllers names more of them, such as "deployment-controller".
	ExtraControllers []string
	// MutatingPolicies serves MutatingAdmissionPolicy, which this release of Kubernetes has only as a beta.
	MutatingPolicies bool
	// APIServer is tools.APIServer unless set. The controllers are always of that one's release.
	APIServer tools.Tool
	// APIServerFlags come last, so they override the sandbox's own.
	APIServerFlags []string
}

// A Sandbox is a running control plane.
type Sandbox struct {
	Host           string // https://127.0.0.1:port
	CA             string // PEM
	Token          string // an administrator's
	KubeconfigPath string // a file that holds the three above
	Dir            string // keys, logs and data; Stop removes it

	authority *authority
	client    *http.Client
	servers   []*process.Process
}

// Start starts a sandbox and waits until it serves. ctx limits only the start.
func Start(ctx context.Context, options Options) (*Sandbox, error) {
	dir, err := os.MkdirTemp("", "farrier-sandbox-")
	if err != nil {
		return nil, err
	}
	s := &Sandbox{Dir: dir, Token: newToken(), KubeconfigPath: filepath.Join(dir, "kubeconfig")}
	if err := s.start(ctx, options); err != nil {
		s.Stop()
		return nil, fmt.Errorf("sandbox: %w", err)
	}
	return s, nil
}

// Stop ends the servers and removes their files.
func (s *Sandbox) Stop() {
	for _, server := range slices.Backward(s.servers) {
		server.Kill()
	}
	if err := os.RemoveAll(s.Dir); err != nil {
		fmt.Fprintln(os.Stderr, "sandbox:", err)
	}
}

// New starts a sandbox that lasts as long as one test.
func New(t testing.TB, options Options) *Sandbox {
	t.Helper()
	s, err := Start(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Stop)
	return s
}

// Main is the body of a TestMain. It starts a sandbox for each pointer, runs the tests, stops the sandboxes and exits.
func Main(m *testing.M, options Options, sandboxes ...**Sandbox) {
	var starts errgroup.Group
	for _, s := range sandboxes {
		starts.Go(func() (err error) {
			*s, err = Start(context.Background(), options)
			return err
		})
	}
	code := 1
	if err := starts.Wait(); err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		code = m.Run()
	}
	for _, s := range sandboxes {
		if *s != nil {
			(*s).Stop()
		}
	}
	os.Exit(code)
}

// Eventually polls until condition holds, and fails the test if that takes more than Patience.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !condition(); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

const pollInterval = 50 * time.Millisecond
