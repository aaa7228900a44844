// Package manual_test holds the README and docs/ to the provider.
package manual_test

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/tools"
)

// fenced matches a block of code, and gives its language and its text.
var fenced = regexp.MustCompile("(?ms)^ *(?:```|~~~)([^\n]*)\n(.*?)^ *(?:```|~~~)")

// read gives the files of the checkout that have the extension, below the given folders, by path.
func read(t *testing.T, extension string, roots ...string) map[string]string {
	t.Helper()
	checkout := checkout(t)
	files := map[string]string{}
	for _, root := range roots {
		err := fs.WalkDir(checkout, root, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || !strings.HasSuffix(name, extension) || strings.Contains(name, "/.terraform") {
				return err
			}
			content, err := fs.ReadFile(checkout, name)
			files[name] = string(content)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return files
}

func checkout(t *testing.T) fs.FS {
	t.Helper()
	root, err := tools.Root()
	if err != nil {
		t.Fatal(err)
	}
	return os.DirFS(root)
}

func pages(t *testing.T) map[string]string {
	return read(t, ".md", "README.md", "CHANGELOG.md", "CONTRIBUTING.md", "DESIGN.md", "docs")
}
