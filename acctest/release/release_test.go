// Package release_test installs Farrier as users do, from a clone of the last commit, with a real "init".
package release_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/driver"
	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
	"terraform-provider-farrier/acctest/tools"
)

const (
	version  = "1.2.3"
	platform = runtime.GOOS + "_" + runtime.GOARCH
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir, command.Env = dir, append(os.Environ(), "VERSION="+version, "MAKEFLAGS=")
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, output)
	}
}

func clone(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	run(t, dir, "git", "clone", "--quiet", "file://"+must(tools.Root())(t), ".")
	return dir
}

func TestTheFirstConfigurationRunsAfterMakeInstall(t *testing.T) {
	home := t.TempDir()
	run(t, clone(t), "make", "install", "PLUGIN_DIR="+filepath.Join(home, ".terraform.d", "plugins"))
	cluster := sandbox.New(t, sandbox.Options{})

	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		w.Setenv("HOME", home)
		w.Unsetenv("TF_CLI_CONFIG_FILE")
		w.Example("getting-started")
		w.Var("kubeconfig_path", cluster.KubeconfigPath)
		w.Run("init").ExpectText(driver.Source + " v" + version)
		w.Apply().ExpectChanges(harness.Changes{"farrier_manifest.greeting": harness.Create, "farrier_patch.team": harness.Create})
		w.ExpectEmptyPlan()
		w.Destroy()
	})
}

func TestTheMainJobRunsFromAReleaseArchiveInAMirror(t *testing.T) {
	mirror := mirrorOf(t, buildArchive(t))
	cluster := sandbox.New(t, sandbox.Options{Controllers: true})
	cluster.Apply(t, `{apiVersion: v1, kind: Namespace, metadata: {name: vms}}`)
	rancher := must(standin.Start(t.Context(), cluster.Config()))(t)
	t.Cleanup(rancher.Close)
	harvester := must(rancher.AddHarvester(t.Context(), "harvester", cluster.Config(), "v1.7.0"))(t)
	must(rancher.AddCloudCredential(t.Context(), "harvester", harvester))(t)
	rancher.Prepare("prod", cluster.Config())
	// One CLI builds the guest beside rancher2, and the other with Farrier alone.
	examples := map[tools.Tool]string{tools.Terraform: "harvester", tools.Tofu: "harvester-guest"}

	harness.RunUnderEach(t, func(t *testing.T, w *harness.Workspace) {
		w.Setenv("TF_CLI_CONFIG_FILE", w.WriteFile("mirror.tfrc", fmt.Sprintf("provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", mirror)))
		w.Setenv("RANCHER_URL", rancher.URL)
		w.Setenv("RANCHER_CA_CERTS", rancher.CACert)
		w.Setenv("RANCHER_TOKEN_KEY", rancher.Admin.Token)
		w.ForbidAll(rancher.Secrets)
		w.Example(examples[w.CLI])
		w.Run("init").ExpectText(driver.Source + " v" + version)
		w.Apply()
		if nodes := must(rancher.NodePlan(t.Context(), "prod"))(t); !strings.Contains(nodes.CloudProviderConfig, "namespace: vms") {
			t.Error("the nodes get no kubeconfig for their namespace")
		}
		w.ExpectEmptyPlan()
		w.Destroy()
	})
}

// buildArchive runs make dist for this platform alone, and checks the files that a registry reads.
func buildArchive(t *testing.T) (archive string) {
	t.Helper()
	dir := clone(t)
	config := filepath.Join(dir, ".goreleaser.yml")
	narrowed := regexp.MustCompile(`targets: \[.*\b`+platform+`\b.*\]`).ReplaceAll(must(os.ReadFile(config))(t), []byte("targets: ["+platform+"]"))
	check(t, os.WriteFile(config, narrowed, 0o600))
	tools.GoReleaser.Require(t)
	check(t, os.Symlink(filepath.Join(must(tools.Root())(t), ".tools"), filepath.Join(dir, ".tools")))
	run(t, dir, "make", "dist")

	prefix := "terraform-provider-farrier_" + version + "_"
	archive = filepath.Join(dir, "dist", prefix+platform+".zip")
	sums := string(must(os.ReadFile(filepath.Join(dir, "dist", prefix+"SHA256SUMS")))(t))
	for _, name := range []string{filepath.Base(archive), prefix + "manifest.json"} {
		content := must(os.ReadFile(filepath.Join(dir, "dist", name)))(t)
		if line := fmt.Sprintf("%x  %s\n", sha256.Sum256(content), name); !strings.Contains(sums, line) {
			t.Errorf("the checksums lack %q:\n%s", line, sums)
		}
	}
	return archive
}

// mirrorOf gives a mirror of the archive and of the rancher2 provider, which each CLI looks for under its own registry's name.
func mirrorOf(t *testing.T, archive string) string {
	t.Helper()
	mirror := t.TempDir()
	ours := filepath.Join(mirror, filepath.FromSlash(driver.Source))
	check(t, os.MkdirAll(ours, 0o700))
	check(t, os.Rename(archive, filepath.Join(ours, filepath.Base(archive))))

	for _, build := range must(filepath.Glob(filepath.Join(tools.Rancher2Provider.Require(t), "*", "*", "rancher2", "*", platform)))(t) {
		for _, registry := range []string{"registry.terraform.io", "registry.opentofu.org"} {
			theirs := filepath.Join(mirror, registry, "rancher", "rancher2", filepath.Base(filepath.Dir(build)))
			check(t, os.MkdirAll(theirs, 0o700))
			check(t, os.Symlink(build, filepath.Join(theirs, platform)))
		}
	}
	return mirror
}
