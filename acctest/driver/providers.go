package driver

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"

	"terraform-provider-farrier/acctest/tools"
)

// Source is the provider's address in required_providers.
const Source = "terraform.local/farrier/farrier"

// ProviderDir returns the directory that holds the provider's binary: FARRIER_PROVIDER_DIR,
// or else one into which the first call builds it.
var ProviderDir = sync.OnceValues(func() (string, error) {
	if dir := os.Getenv("FARRIER_PROVIDER_DIR"); dir != "" {
		return filepath.Abs(dir)
	}
	root, err := tools.Root()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, ".cache", "provider")
	return dir, build(root, dir)
})

// build lets test processes take turns, so that the first links the binary and the others find it up to date.
func build(root, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	lock, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	cmd := exec.Command("go", "build", "-buildvcs=false", "-tags=kustomize_disable_go_plugin_support", "-ldflags=-s -w", "-o", filepath.Join(dir, "terraform-provider-farrier"), ".")
	cmd.Dir = root
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building the provider: %w\n%s", err, output)
	}
	return nil
}

// sources are the addresses of other people's providers.
var sources = map[tools.Tool]string{
	tools.Rancher2Provider: "rancher/rancher2", tools.KubernetesProvider: "hashicorp/kubernetes", tools.HelmProvider: "hashicorp/helm",
}

// cliConfig points a CLI straight at Farrier and the other providers. Overrides need no "init",
// and spare every command the hashing of large binaries. Nothing else can be installed.
func cliConfig(others []tools.Tool) (string, error) {
	farrier, err := ProviderDir()
	if err != nil {
		return "", err
	}
	var overrides strings.Builder
	fmt.Fprintf(&overrides, "    %q = %q\n", Source, farrier)
	for _, other := range others {
		mirror, err := other.Path()
		if err != nil {
			return "", err
		}
		dirs, err := filepath.Glob(filepath.Join(mirror, "*", "*", path.Base(sources[other]), "*", runtime.GOOS+"_"+runtime.GOARCH))
		if err != nil || len(dirs) != 1 {
			return "", fmt.Errorf("%s should hold one build of %s for this platform", mirror, sources[other])
		}
		fmt.Fprintf(&overrides, "    %q = %q\n", sources[other], dirs[0])
	}
	return "provider_installation {\n  dev_overrides {\n" + overrides.String() + "  }\n}\n", nil
}
