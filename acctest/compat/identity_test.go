package compat_test

import (
	"regexp"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/driver"
	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/tools"
)

func TestAStateFromACLIWithoutIdentitiesOpensInOneWithThem(t *testing.T) {
	t.Parallel()
	w, cluster := harness.New(t, tools.Terraform), sandbox.New(t, sandbox.Options{})
	w.Config(harness.Provider("lab", cluster) + `
resource "farrier_manifest" "it" {
  cluster  = "lab"
  manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "it", namespace = "default" } }
}`)
	w.Apply()
	identity := regexp.MustCompile(`"identity_schema_version": 2,\s*"identity": \{[^}]*\},`)
	state := read(t, w.Dir, driver.StateFile)
	if !identity.MatchString(state) {
		t.Fatalf("no identity of version 2 in %s", state)
	}

	w.WriteFile(driver.StateFile, identity.ReplaceAllString(state, ""))
	w.Apply().ExpectText("No changes")
	if state := read(t, w.Dir, driver.StateFile); !strings.Contains(identity.FindString(state), `"cluster": "lab"`) {
		t.Errorf("the identity has not come back: %s", state)
	}
}
