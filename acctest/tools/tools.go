// Package tools finds the outside programs that the tests and the demo run.
//
// The versions are pinned in scripts/tools, which also fetches what is lacking,
// so a plain "go test" works in a fresh clone.
package tools

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// A Tool is an entry in the catalogue of scripts/tools.
type Tool string

// The programs.
const (
	Terraform         Tool = "terraform"
	Terraform110      Tool = "terraform-1.10" // has ephemeral resources, but no write-only arguments
	Tofu              Tool = "tofu"
	Etcd              Tool = "etcd"
	APIServer         Tool = "kube-apiserver"
	OldestAPIServer   Tool = "kube-apiserver-1.25"
	ControllerManager Tool = "kube-controller-manager"
	Kubeadm           Tool = "kubeadm"
	Kubectl           Tool = "kubectl"
	Helm              Tool = "helm"
	GoReleaser        Tool = "goreleaser"
	SSHD              Tool = "sshd"
)

// Other people's providers. The path of each is the root of a filesystem mirror.
const (
	Rancher2Provider   Tool = "provider-rancher2"
	KubernetesProvider Tool = "provider-kubernetes"
	HelmProvider       Tool = "provider-helm"
)

var paths sync.Map // Tool to func() (string, error)

// Path returns the tool's absolute path, fetching the tool if it is lacking.
func (tool Tool) Path() (string, error) {
	find, _ := paths.LoadOrStore(tool, sync.OnceValues(tool.provide))
	return find.(func() (string, error))()
}

// Require is Path for a test, which fails without the tool.
func (tool Tool) Require(t testing.TB) string {
	t.Helper()
	path, err := tool.Path()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func (tool Tool) provide() (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	var stderr bytes.Buffer
	script := exec.Command(filepath.Join(root, "scripts", "tools"), string(tool))
	script.Stderr = &stderr
	path, err := script.Output()
	if err != nil {
		return "", fmt.Errorf("finding %s: %w: %s", tool, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSpace(string(path)), nil
}

// The directory is noted before any test can leave it.
var startDir, startErr = os.Getwd()

// Root returns the top of the checkout in which the process started.
func Root() (string, error) {
	if startErr != nil {
		return "", startErr
	}
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "scripts", "tools")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("run this inside a checkout of Farrier: no scripts/tools above " + startDir)
}
