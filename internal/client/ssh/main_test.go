package ssh

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/sshd"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
)

var cluster *sandbox.Sandbox

func TestMain(m *testing.M) {
	// No test may come upon the kubeconfig of a real cluster on this machine.
	defaultPaths = nil
	sandbox.Main(m, sandbox.Options{}, &cluster)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func loginTo(server *sshd.Server) Login {
	return Login{Host: sshd.Host, Port: server.Port, User: server.User, PrivateKey: server.Key.Private, HostKey: server.HostKey.Public}
}

// controlPlane starts a host that has the sandbox's kubeconfig, and gives the configuration that reaches it.
func controlPlane(t *testing.T, settings ...string) (*sshd.Server, Config) {
	t.Helper()
	server := sshd.Start(t, settings...)
	return server, Config{Login: loginTo(server), KubeconfigPath: server.WriteFile("admin.conf", cluster.Kubeconfig(cluster.Token))}
}

func localFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// patient is the context of a write, which waits for a host that is starting.
func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(retry.WithBudget(t.Context(), sandbox.Patience), sandbox.Patience)
	t.Cleanup(cancel)
	return ctx
}

func connect(ctx context.Context, config Config) (*kube.Client, error) {
	tunnel, err := New(config)
	if err != nil {
		return nil, err
	}
	restConfig, err := tunnel.RESTConfig(ctx)
	if err != nil {
		return nil, err
	}
	return kube.New("lab", restConfig)
}

func listNamespaces(ctx context.Context, client *kube.Client) error {
	_, err := client.Do(ctx, kube.Request{Method: http.MethodGet, Path: "/api/v1/namespaces"})
	return err
}

// reach makes one request of the cluster through a new tunnel.
func reach(ctx context.Context, config Config) error {
	client, err := connect(ctx, config)
	if err != nil {
		return err
	}
	return listNamespaces(ctx, client)
}

func expectReached(t *testing.T, config Config) {
	t.Helper()
	if err := reach(patient(t), config); err != nil {
		t.Error(err)
	}
}

// expectFailure also shows that the failure is not waited out, for it would otherwise outlast the test's retry budget.
func expectFailure(t *testing.T, config Config, kind failure.Kind, phrases ...string) {
	t.Helper()
	err := reach(patient(t), config)
	if !failure.Is(err, kind) {
		t.Fatalf("want a failure that is %s, got: %v", kind, err)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("want %q in: %v", phrase, err)
		}
	}
	if strings.Contains(err.Error(), "PRIVATE KEY") || strings.Contains(err.Error(), cluster.Token) {
		t.Errorf("the error quotes a secret: %v", err)
	}
}
