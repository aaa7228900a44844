package manual_test

import (
	"fmt"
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

// One run of each CLI validates everything: each example folder, and each block that is not part of one, is a module.
func TestEveryHCLBlockOfTheManualIsValid(t *testing.T) {
	files := read(t, "", "examples")
	var examples []string
	for _, content := range files {
		examples = append(examples, strings.TrimSpace(content))
	}
	blocks, lists := 0, ""
	for page, text := range pages(t) {
		for i, match := range fenced.FindAllStringSubmatch(text, -1) {
			switch language, code := match[1], match[2]; language {
			case "terraform":
				blocks++
				if strings.HasPrefix(code, `list "`) {
					lists += code
				} else if !slices.Contains(examples, strings.TrimSpace(code)) {
					files[fmt.Sprintf("%s-%d/main.tf", page, i+1)] = code
				}
			case "shell", "powershell", "text":
			default:
				t.Errorf("%s: block %d has the language %q; HCL must say terraform, so that it is validated", page, i+1, language)
			}
		}
	}
	if blocks == 0 {
		t.Fatal("found no HCL blocks")
	}

	harness.RunUnderEach(t, func(t *testing.T, w *harness.Workspace) {
		modules := map[string]*module{}
		for name, content := range files {
			if w.CLI == tools.Tofu && actionBlock.MatchString(content) {
				continue
			}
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
			for _, address := range m.imported {
				if !slices.Contains(m.resources, address) {
					t.Errorf("%s: an import block names %s, which is not declared", dir, address)
				}
			}
			w.WriteFile(dir+"/lacking.tf", w.Driver().Preamble(m.text)+m.undeclaredVariables())
			root += m.call(dir)
		}
		w.Config(root)
		if w.CLI == tools.Tofu {
			w.Run("validate")
			return
		}
		w.WriteFile("main.tfquery.hcl", lists)
		w.Config(root + `provider "farrier" {}`)
		w.Run("validate", "-query")
	})
}

// actionBlock matches what OpenTofu cannot parse.
var actionBlock = regexp.MustCompile(`(?m)^action "`)

type module struct {
	text                string
	variables, required []string
	resources, imported []string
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
				t.Fatalf("%s: an import block needs to, and one of id and identity", name)
			}
			m.imported = append(m.imported, strings.TrimSpace(string(arguments["to"].Expr().BuildTokens(nil).Bytes())))
			file.Body().RemoveBlock(block)
		case "resource":
			m.resources = append(m.resources, strings.Join(block.Labels(), "."))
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
