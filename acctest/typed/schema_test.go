package typed_test

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"

	"terraform-provider-farrier/acctest/driver"
	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/tools"
)

// exceptions are the only places where Farrier does not take what hashicorp's provider takes, or lacks an attribute
// that it has. Each pattern matches the end of "resource name.path".
var exceptions = []struct{ pattern, reason string }{
	{`\.volume\.local(\.path)?`, "a pod has no such volume; hashicorp's provider sends an empty directory in its place"},
	{`^ephemeral \w+\.(certificate|token|expiration_timestamp)`, "a result is read-only; hashicorp's provider lets it be set, and overwrites it"},
	{`validating_admission_policy_v1\.metadata(\.generation|\.resource_version|\.uid)?`, "the name is needed, and the rest is the server's to set"},
	{`template\.metadata\.(generation|resource_version|uid)`, "a template has none; they are always empty"},
}

// generic types take any kind, and are Farrier's own design.
var generic = []string{"resource manifest", "data resource", "data resources"}

func TestFarrierTakesTheArgumentsOfHashicorpsProvider(t *testing.T) {
	t.Parallel()
	ours, theirs := bothSchemas(t)
	used := make([]bool, len(exceptions))
	excused := func(path string) bool {
		for i, exception := range exceptions {
			if regexp.MustCompile(exception.pattern + "$").MatchString(path) {
				used[i] = true
				return true
			}
		}
		return false
	}

	arguments, taken := 0, 0
	for _, path := range slices.Sorted(maps.Keys(theirs)) {
		name, _, _ := strings.Cut(path, ".")
		if slices.Contains(generic, name) {
			continue
		}
		want := theirs[path]
		// The older SDK lists every id as an argument, but refuses a configuration that sets one.
		want.argument = want.argument && path != name+".id"
		got, found := ours[path]
		problem := ""
		switch {
		case !found:
			problem = "is missing"
		case got.kind != want.kind:
			problem = "is a " + got.kind + ", not a " + want.kind
		case want.argument && !got.argument:
			problem = "cannot be set"
		case got.required && !want.required:
			problem = "is required"
		case want.sensitive && !got.sensitive:
			problem = "is not sensitive"
		case want.writeOnly != got.writeOnly:
			problem = "differs in being write-only"
		}
		if want.argument {
			arguments++
		}
		if want.argument && problem == "" {
			taken++
		}
		if problem != "" && !excused(path) {
			t.Errorf("%s %s", path, problem)
		}
	}

	for _, path := range slices.Sorted(maps.Keys(ours)) {
		name, _, _ := strings.Cut(path, ".")
		_, shared := theirs[path]
		parent := path[:strings.LastIndex(path, ".")]
		_, parentShared := theirs[parent]
		if parent == name {
			_, parentShared = theirs[name+".id"]
		}
		if parentShared && !shared && ours[path].required && path != name+".cluster" && !slices.Contains(generic, name) {
			t.Errorf("%s is required, and hashicorp's provider does not have it", path)
		}
	}
	for i, exception := range exceptions {
		if !used[i] {
			t.Errorf("the exception %s is no longer needed", exception.pattern)
		}
	}
	t.Logf("Farrier takes %d of %d arguments", taken, arguments)
	if taken*100 < arguments*99 {
		t.Errorf("that is less than 99%%")
	}
}

// node is an attribute or a block.
type node struct {
	kind                                     string
	argument, required, sensitive, writeOnly bool
}

// bothSchemas asks the real binaries, and gives each schema by "resource name.path".
func bothSchemas(t *testing.T) (ours, theirs map[string]node) {
	w := harness.New(t, tools.Terraform)
	w.Config("provider \"farrier\" {}\nprovider \"kubernetes\" {}\n")
	var all tfjson.ProviderSchemas
	if err := json.Unmarshal([]byte(w.Run("providers", "schema", "-json").Stdout), &all); err != nil {
		t.Fatal(err)
	}
	return flatten(all.Schemas[driver.Source]), flatten(all.Schemas["registry.terraform.io/hashicorp/kubernetes"])
}

func flatten(provider *tfjson.ProviderSchema) map[string]node {
	nodes := map[string]node{}
	for mode, types := range map[string]map[string]*tfjson.Schema{
		"resource": provider.ResourceSchemas, "data": provider.DataSourceSchemas, "ephemeral": provider.EphemeralResourceSchemas,
	} {
		for name, schema := range types {
			_, name, _ = strings.Cut(name, "_")
			addBlock(nodes, mode+" "+name, schema.Block)
		}
	}
	return nodes
}

func addBlock(nodes map[string]node, at string, block *tfjson.SchemaBlock) {
	for name, attribute := range block.Attributes {
		n := node{argument: attribute.Required || attribute.Optional, required: attribute.Required, sensitive: attribute.Sensitive, writeOnly: attribute.WriteOnly}
		if nested := attribute.AttributeNestedType; nested != nil {
			n.kind = string(nested.NestingMode) + " attribute"
			addBlock(nodes, at+"."+name, &tfjson.SchemaBlock{Attributes: nested.Attributes})
		} else {
			n.kind = addType(nodes, at+"."+name, attribute.AttributeType)
		}
		nodes[at+"."+name] = n
	}
	for name, nested := range block.NestedBlocks {
		nodes[at+"."+name] = node{kind: string(nested.NestingMode) + " block", argument: true, required: nested.MinItems > 0}
		addBlock(nodes, at+"."+name, nested.Block)
	}
}

// addType names a type. The fields of a list's objects become nodes, since a further field harms no reader.
func addType(nodes map[string]node, at string, of cty.Type) string {
	if !of.IsListType() || !of.ElementType().IsObjectType() {
		kind, _ := of.MarshalJSON()
		return string(kind)
	}
	for name, field := range of.ElementType().AttributeTypes() {
		nodes[at+"."+name] = node{kind: addType(nodes, at+"."+name, field)}
	}
	return "list of objects"
}
