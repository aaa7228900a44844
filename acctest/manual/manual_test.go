// Package manual_test holds the README and docs/ to the provider.
package manual_test

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/tools"
)

var (
	hclBlock = regexp.MustCompile("(?ms)^ *```(?:terraform|hcl|tf)\n(.*?)^ *```")
	link     = regexp.MustCompile(`\]\(([^):#]+)(?:#[^)]*)?\)`)
)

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
	return read(t, ".md", "README.md", "CONTRIBUTING.md", "docs")
}

// One run of each CLI validates everything: each example folder, and each block that is not part of one, is a module.
func TestEveryHCLBlockOfTheManualIsValid(t *testing.T) {
	files := read(t, "", "examples")
	var examples []string
	for _, content := range files {
		examples = append(examples, strings.TrimSpace(content))
	}
	blocks := 0
	for page, text := range pages(t) {
		for i, match := range hclBlock.FindAllStringSubmatch(text, -1) {
			blocks++
			switch name := fmt.Sprintf("%s-%d/main.tf", page, i+1); {
			case strings.Contains(match[1], `resource "libvirt_`):
				// That provider is not among the tools, so only the syntax can be checked.
				new(module).add(t, name, match[1])
			case !slices.Contains(examples, strings.TrimSpace(match[1])):
				files[name] = match[1]
			}
		}
	}
	if blocks == 0 {
		t.Fatal("found no HCL blocks")
	}

	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		modules := map[string]*module{}
		for name, content := range files {
			if dir := path.Dir(name); path.Ext(name) == ".tf" {
				if modules[dir] == nil {
					modules[dir] = &module{}
				}
				content = modules[dir].add(t, name, content)
			}
			w.WriteFile(name, content)
		}
		root := `resource "terraform_data" "unknown" {}` + "\n"
		for dir, m := range modules {
			w.WriteFile(dir+"/lacking.tf", w.Driver().Preamble(m.text)+m.undeclaredVariables())
			root += m.call(dir)
		}
		w.Config(root)
		w.Run("validate")
	})
}

type module struct {
	text                string
	variables, required []string
}

// add gives a file without its import blocks, which only a root module may have.
func (m *module) add(t *testing.T, name, content string) string {
	t.Helper()
	file, diagnostics := hclwrite.ParseConfig([]byte(content), name, hcl.InitialPos)
	if diagnostics.HasErrors() {
		t.Fatal(diagnostics)
	}
	for _, block := range file.Body().Blocks() {
		arguments := block.Body().Attributes()
		switch block.Type() {
		case "import":
			if arguments["to"] == nil || (arguments["id"] == nil) == (arguments["identity"] == nil) {
				t.Errorf("%s: an import block needs to, and one of id and identity", name)
			}
			file.Body().RemoveBlock(block)
		case "variable":
			if m.variables = append(m.variables, block.Labels()[0]); arguments["default"] == nil {
				m.required = append(m.required, block.Labels()[0])
			}
		}
	}
	m.text += content + "\n"
	return string(file.Bytes())
}

var variable = regexp.MustCompile(`\bvar\.(\w+)`)

// undeclaredVariables lets a short block use a variable without declaring it.
func (m *module) undeclaredVariables() (declarations string) {
	for _, match := range variable.FindAllStringSubmatch(m.text, -1) {
		if name := match[1]; !slices.Contains(m.variables, name) {
			m.variables, m.required = append(m.variables, name), append(m.required, name)
			declarations += fmt.Sprintf("variable %q {}\n", name)
		}
	}
	return declarations
}

func (m *module) call(dir string) string {
	call := fmt.Sprintf("module %q {\n  source = \"./%s\"\n", regexp.MustCompile(`\W`).ReplaceAllString(dir, "_"), dir)
	for _, name := range m.required {
		call += "  " + name + " = terraform_data.unknown.output\n"
	}
	return call + "}\n"
}

func TestEveryLinkOfTheManualLeadsSomewhere(t *testing.T) {
	for page, text := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			if _, err := fs.Stat(checkout(t), path.Join(path.Dir(page), match[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
