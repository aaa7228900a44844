package driver

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

const preambleFile = "preamble.tf"

var moduleBlock = regexp.MustCompile(`(?m)^\s*module\s+"`)

// prepare does what "init" and a configuration's boilerplate would.
func (w *Workspace) prepare(ctx context.Context) error {
	config, err := w.configuration()
	if err != nil {
		return err
	}
	if err := w.WriteFile(preambleFile, w.Preamble(config)); err != nil {
		return err
	}
	if config == w.modules || !moduleBlock.MatchString(config) {
		return nil
	}
	get, err := w.start(ctx, "get")
	if err != nil {
		return err
	}
	if _, err := get.Wait(); err != nil {
		return err
	}
	w.modules = config
	return nil
}

func (w *Workspace) configuration() (string, error) {
	dir := os.DirFS(w.Dir)
	names, err := fs.Glob(dir, "*.tf")
	if err != nil {
		return "", err
	}
	var config strings.Builder
	for _, name := range names {
		if name == preambleFile {
			continue
		}
		content, err := fs.ReadFile(dir, name)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&config, "%s\n", content)
	}
	return config.String(), nil
}

// Preamble returns what config lacks: required_providers, and declarations of the variables that are set.
func (w *Workspace) Preamble(config string) string {
	var preamble strings.Builder
	if !strings.Contains(config, "required_providers") {
		preamble.WriteString("terraform {\n  required_providers {\n")
		if strings.Contains(config, "farrier") {
			fmt.Fprintf(&preamble, "    farrier = { source = %q }\n", Source)
		}
		if strings.Contains(config, `"rancher2`) {
			preamble.WriteString("    rancher2 = { source = \"rancher/rancher2\" }\n")
		}
		preamble.WriteString("  }\n}\n")
	}
	for _, name := range slices.Sorted(maps.Keys(w.variables)) {
		if !strings.Contains(config, fmt.Sprintf("variable %q", name)) {
			fmt.Fprintf(&preamble, "variable %q {\n%s}\n", name, w.variables[name])
		}
	}
	return preamble.String()
}
