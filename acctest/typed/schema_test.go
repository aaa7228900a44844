package typed_test

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"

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

// isTyped leaves out what is Farrier's own design: the types that take any kind, the provider block, and identities.
func isTyped(name string) bool {
	mode, _, _ := strings.Cut(name, " ")
	return slices.Contains([]string{"resource", "data", "ephemeral"}, mode) && !slices.Contains([]string{"resource manifest", "data resource", "data resources"}, name)
}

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
		if !isTyped(name) {
			continue
		}
		want := theirs[path]
		// The older SDK lists every id as an argument, but refuses a configuration that sets one.
		want.Argument = want.Argument && path != name+".id"
		got, found := ours[path]
		problem := got.Refuses(want)
		if !found {
			problem = "is missing"
		}
		if want.Argument {
			arguments++
		}
		if want.Argument && problem == "" {
			taken++
		}
		if problem != "" && !excused(path) {
			t.Errorf("%s %s", path, problem)
		}
	}

	for _, path := range ours.NewlyRequired(theirs) {
		if name, _, _ := strings.Cut(path, "."); isTyped(name) && path != name+".cluster" {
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

// bothSchemas asks the real binaries.
func bothSchemas(t *testing.T) (ours, theirs driver.Outline) {
	w := harness.New(t, tools.Terraform)
	w.Config("provider \"farrier\" {}\nprovider \"kubernetes\" {}\n")
	var all tfjson.ProviderSchemas
	if err := json.Unmarshal([]byte(w.Run("providers", "schema", "-json").Stdout), &all); err != nil {
		t.Fatal(err)
	}
	return driver.OutlineOf(all.Schemas[driver.Source]), driver.OutlineOf(all.Schemas["registry.terraform.io/hashicorp/kubernetes"])
}
