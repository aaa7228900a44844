// Package harness runs acceptance tests through the real CLIs and the real provider binary.
//
//	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
//		password := w.Canary("password") // var.password, ephemeral
//		w.Config(harness.Provider("lab", cluster) + `resource "farrier_manifest" "a" { ... }`)
//		w.Apply()
//		w.ExpectEmptyPlan()
//		w.Destroy()
//	})
//
// After every command, the leak check looks for each known secret in the state and its backups,
// private state, saved plans, the output, temporary files and Farrier's trace log.
//
// Methods fail the test when something goes wrong. Each of those that run the CLI runs it once.
package harness

import (
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/driver"
	"terraform-provider-farrier/acctest/leak"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/tools"
)

// either is the value of FARRIER_CLIS with which CI halves its time.
const either = "either"

var bothCLIs = []tools.Tool{tools.Terraform, tools.Tofu}

// chosenCLIs gives those in the comma-separated FARRIER_CLIS, or else "terraform" and "tofu".
func chosenCLIs() (clis []tools.Tool) {
	chosen := os.Getenv("FARRIER_CLIS")
	if chosen == "" || chosen == either {
		return bothCLIs
	}
	for cli := range strings.SplitSeq(chosen, ",") {
		clis = append(clis, tools.Tool(cli))
	}
	return clis
}

// Run runs test in a fresh workspace under each of the CLIs in turn. With FARRIER_CLIS=either, the test's name picks one.
func Run(t *testing.T, test func(t *testing.T, w *Workspace)) {
	t.Helper()
	if os.Getenv("FARRIER_CLIS") != either {
		RunUnderEach(t, test)
		return
	}
	runUnder(t, bothCLIs[crc32.ChecksumIEEE([]byte(t.Name()))%2], test)
}

// RunUnderEach is Run for a test that does something else under each CLI.
func RunUnderEach(t *testing.T, test func(t *testing.T, w *Workspace)) {
	t.Helper()
	for _, cli := range chosenCLIs() {
		runUnder(t, cli, test)
	}
}

func runUnder(t *testing.T, cli tools.Tool, test func(t *testing.T, w *Workspace)) {
	t.Helper()
	t.Run(string(cli), func(t *testing.T) { test(t, New(t, cli)) })
}

// A Workspace is a root module and its state. Nothing is destroyed when the test ends.
type Workspace struct {
	CLI  tools.Tool
	Dir  string // the root module
	Home string // HOME

	// Agent is in the user agent of this workspace's requests, and of no other's.
	Agent string

	t        testing.TB
	driver   *driver.Workspace
	log      string
	commands int
	evidence leak.Evidence
	secrets  []func() []string
}

// New makes a workspace for one CLI: a second one beside Run's, or one for tools.Terraform110.
func New(t testing.TB, cli tools.Tool) *Workspace {
	t.Helper()
	d, err := driver.New(cli, tools.Rancher2Provider, tools.KubernetesProvider, tools.HelmProvider)
	if err != nil {
		t.Fatal(err)
	}
	w := &Workspace{
		CLI: cli, Dir: d.Dir, Home: d.Home, Agent: sandbox.Name("workspace"),
		t: t, driver: d, log: filepath.Join(filepath.Dir(d.Dir), "trace.log"), secrets: []func() []string{sandbox.Secrets},
	}
	d.Env["TF_APPEND_USER_AGENT"] = w.Agent
	d.Env["TF_LOG_PATH"] = w.log
	d.Env["TF_LOG_PROVIDER"] = "trace"
	d.Env["TF_LOG_CORE"] = "warn" // where a provider's stray output goes; the core's own trace is too slow
	d.Env["TF_DISABLE_PLUGIN_TLS"] = "1"
	d.Env["GOGC"] = "400"
	t.Cleanup(func() {
		w.checkLeaks()
		w.check(d.Close())
	})
	return w
}

// Driver returns the workspace underneath. Commands run through it bypass the leak check.
func (w *Workspace) Driver() *driver.Workspace { return w.driver }

// Config writes main.tf. required_providers is added if no file has it;
// rancher/rancher2, hashicorp/kubernetes and hashicorp/helm are there for any configuration that uses them.
func (w *Workspace) Config(hcl string) {
	w.t.Helper()
	w.WriteFile("main.tf", hcl)
}

// Configf is Config with fmt.Sprintf.
func (w *Workspace) Configf(format string, args ...any) {
	w.t.Helper()
	w.Config(fmt.Sprintf(format, args...))
}

// WriteFile writes a file below Dir, such as a child module's, and returns its absolute path.
func (w *Workspace) WriteFile(name, content string) string {
	w.t.Helper()
	w.check(w.driver.WriteFile(name, content))
	return filepath.Join(w.Dir, name)
}

// Example copies examples/<name> into Dir.
func (w *Workspace) Example(name string) {
	w.t.Helper()
	w.check(w.driver.CopyExample(name))
}

// Var sets var.<name> to a string or to anything that encodes as JSON, and declares it if the configuration does not.
func (w *Workspace) Var(name string, value any) {
	w.t.Helper()
	w.check(w.driver.SetVar(name, value))
}

// Setenv sets a variable in the CLI's environment, which otherwise has nothing of the test's but PATH.
func (w *Workspace) Setenv(name, value string) { w.driver.Env[name] = value }

// Unsetenv undoes Setenv.
func (w *Workspace) Unsetenv(name string) { delete(w.driver.Env, name) }

// State reads the state file.
func (w *Workspace) State() driver.State {
	w.t.Helper()
	state, err := w.driver.State()
	w.check(err)
	return state
}

// Attr returns a value from the state, as driver.Instance.Get does. The resource must be there.
func (w *Workspace) Attr(address string, path ...string) any {
	w.t.Helper()
	state := w.State()
	instance, ok := state.Resources[address]
	if !ok {
		w.t.Fatalf("the state has no %s, only %v", address, state.Addresses())
	}
	return instance.Get(path...)
}

// Output returns an output from the state. It must be there.
func (w *Workspace) Output(name string) any {
	w.t.Helper()
	value, ok := w.State().Outputs[name]
	if !ok {
		w.t.Fatalf("the state has no output %q", name)
	}
	return value
}

// Requests runs during, and returns the requests that this workspace's Farrier sent to the cluster meanwhile.
func (w *Workspace) Requests(cluster *sandbox.Sandbox, during func()) sandbox.Requests {
	w.t.Helper()
	mark := cluster.Mark(w.t)
	during()
	return cluster.Since(w.t, mark).By(sandbox.ProviderAgent).By(w.Agent)
}

// Cluster returns a cluster block that reaches a sandbox as its administrator, and holds no secret.
func Cluster(name string, cluster *sandbox.Sandbox) string {
	return fmt.Sprintf("cluster {\n  cluster_name = %q\n  config_path = %q\n}\n", name, cluster.KubeconfigPath)
}

// Provider returns a provider block with that one cluster.
func Provider(name string, cluster *sandbox.Sandbox) string {
	return "provider \"farrier\" {\n" + Cluster(name, cluster) + "}\n"
}

func (w *Workspace) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}
