// Package driver runs the real Terraform and OpenTofu CLIs against the real provider binary,
// in a scratch directory and with nothing of the caller's environment but PATH.
//
// It does not need package testing, so commands can use it. Tests use package harness.
package driver

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"terraform-provider-farrier/acctest/tools"
)

// A Workspace is a root module with local state. It never needs "init": its providers are
// always there, and local modules are linked as needed.
type Workspace struct {
	CLI  tools.Tool
	Dir  string            // the root module
	Home string            // HOME
	Temp string            // TMPDIR
	Env  map[string]string // the CLI's whole environment

	root      string
	program   string
	variables map[string]string // the body of each one's declaration, should the configuration lack it
	modules   string            // the configuration for which "get" last ran
}

// New makes an empty workspace for tools.Terraform, tools.Tofu or tools.Terraform110. It has Farrier, and the other
// providers that are named.
func New(cli tools.Tool, providers ...tools.Tool) (*Workspace, error) {
	program, err := cli.Path()
	if err != nil {
		return nil, err
	}
	config, err := cliConfig(providers)
	if err != nil {
		return nil, err
	}
	// The name is short because the plugins' sockets live below it.
	root, err := os.MkdirTemp("", "farrier-")
	if err != nil {
		return nil, err
	}
	w := &Workspace{
		CLI: cli, Dir: filepath.Join(root, "work"), Home: filepath.Join(root, "home"), Temp: filepath.Join(root, "tmp"),
		root: root, program: program, variables: map[string]string{},
	}
	w.Env = map[string]string{
		"PATH":               os.Getenv("PATH"),
		"HOME":               w.Home,
		"TMPDIR":             w.Temp,
		"KUBECONFIG":         filepath.Join(w.Home, "no-kubeconfig"),
		"TF_CLI_CONFIG_FILE": filepath.Join(root, "cli.tfrc"),
		"TF_IN_AUTOMATION":   "1",
		"TF_INPUT":           "0",
		"CHECKPOINT_DISABLE": "1",
	}
	for _, dir := range []string{w.Dir, w.Home, w.Temp} {
		if err := os.Mkdir(dir, 0o700); err != nil {
			return nil, err
		}
	}
	return w, os.WriteFile(w.Env["TF_CLI_CONFIG_FILE"], []byte(config), 0o600)
}

// Close removes the workspace. It destroys nothing.
func (w *Workspace) Close() error { return os.RemoveAll(w.root) }

// Environ returns Env as exec.Cmd takes it.
func (w *Workspace) Environ() []string {
	var environ []string
	for _, name := range slices.Sorted(maps.Keys(w.Env)) {
		environ = append(environ, name+"="+w.Env[name])
	}
	return environ
}

// WriteFile writes a file below Dir.
func (w *Workspace) WriteFile(name, content string) error {
	path := filepath.Join(w.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o600)
}

// CopyExample copies the checkout's examples/<name> into Dir, without what running it by hand may have left there.
func (w *Workspace) CopyExample(name string) error {
	root, err := tools.Root()
	if err != nil {
		return err
	}
	example := os.DirFS(filepath.Join(root, "examples", name))
	return fs.WalkDir(example, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("example %s: %w", name, err)
		}
		if entry.IsDir() || strings.HasPrefix(path, ".terraform") || strings.Contains(path, ".tfstate") || strings.HasSuffix(path, ".tfvars") {
			return nil
		}
		content, err := fs.ReadFile(example, path)
		if err != nil {
			return err
		}
		return w.WriteFile(path, string(content))
	})
}

// SetVar sets an input variable through TF_VAR_, and declares it if the configuration does not.
// The value is a string, or anything that encodes as JSON.
func (w *Workspace) SetVar(name string, value any) error { return w.setVar(name, value, "") }

// SetSecret is SetVar for a variable that is ephemeral and sensitive.
func (w *Workspace) SetSecret(name string, value any) error {
	return w.setVar(name, value, "  ephemeral = true\n  sensitive = true\n")
}

var escapeTemplates = strings.NewReplacer("${", "$${", "%{", "%%{")

func (w *Workspace) setVar(name string, value any, declaration string) error {
	text, isString := value.(string)
	if !isString {
		encoded, err := json.Marshal(value)
		if err != nil {
			return fmt.Errorf("variable %s: %w", name, err)
		}
		text = escapeTemplates.Replace(string(encoded))
		declaration += "  type = any\n"
	}
	w.Env["TF_VAR_"+name], w.variables[name] = text, declaration
	return nil
}
