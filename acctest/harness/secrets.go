package harness

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"terraform-provider-farrier/acctest/leak"
)

// Forbid has the leak check look for more secrets, in what earlier commands left too.
// The sandboxes' credentials are forbidden already.
func (w *Workspace) Forbid(secrets ...string) {
	w.t.Helper()
	for _, secret := range secrets {
		if len(secret) < leak.MinLength {
			w.t.Fatalf("the secret %q is too short to look for", secret)
		}
	}
	w.ForbidAll(func() []string { return secrets })
}

// ForbidAll is Forbid for a growing list, which is asked for after every command and when the test ends.
func (w *Workspace) ForbidAll(secrets func() []string) {
	w.t.Helper()
	w.secrets = append(w.secrets, secrets)
	w.checkLeaks()
}

// Secret forbids value and sets var.<name> to it. Unless the configuration declares the variable, it is ephemeral and sensitive.
// A secret written into the configuration itself would be in the saved plan.
func (w *Workspace) Secret(name, value string) {
	w.t.Helper()
	w.Forbid(value)
	w.check(w.driver.SetSecret(name, value))
}

// Canary is Secret with a fresh alphanumeric value, which it returns.
func (w *Workspace) Canary(name string) string {
	w.t.Helper()
	value := rand.Text()
	w.Secret(name, value)
	return value
}

// Inspect checks the trace log, the temporary files, and the states, plans and *.output files in dir.
// The workspace's own commands call it.
func (w *Workspace) Inspect(occasion, dir string) {
	w.t.Helper()
	if log, err := os.ReadFile(w.log); !errors.Is(err, fs.ErrNotExist) {
		w.check(err)
		w.check(os.Remove(w.log))
		w.evidence.AddLog("the trace log of "+occasion, log)
	}
	w.collect(occasion, w.driver.Temp, func(string) bool { return true })
	w.collect(occasion, dir, func(name string) bool {
		return strings.Contains(name, ".tfstate") || strings.HasSuffix(name, "tfplan") || strings.HasSuffix(name, ".output")
	})
	w.checkLeaks()
}

func (w *Workspace) collect(occasion, dir string, wanted func(name string) bool) {
	w.t.Helper()
	w.check(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !wanted(entry.Name()) {
			return err
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return w.evidence.AddFile("after "+occasion+", "+entry.Name(), content)
	}))
}

func (w *Workspace) checkLeaks() {
	w.t.Helper()
	for _, secrets := range w.secrets {
		for _, finding := range w.evidence.Search(secrets()...) {
			w.t.Errorf("leak: %s", finding)
		}
	}
}
