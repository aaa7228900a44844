package credentials_test

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/tools"
)

var (
	terraformBlock = regexp.MustCompile("(?ms)^```terraform\n(.*?)^```")
	rancher2Guest  = regexp.MustCompile(`(?ms)^resource "rancher2_cluster_v2" .*?^}\n`)
	rkeArguments   = regexp.MustCompile(`(?s)rke_config {\n(.*?)\n  }`)
)

// readmeSteps gives the whole configuration of each step of the README's example.
func readmeSteps(t *testing.T) (first, second string) {
	t.Helper()
	checkout, err := tools.Root()
	must(t, err)
	readme, err := os.ReadFile(filepath.Join(checkout, "README.md"))
	must(t, err)
	blocks := terraformBlock.FindAllStringSubmatch(string(readme), -1)
	if len(blocks) != 2 {
		t.Fatalf("the README has %d blocks of HCL, want 2", len(blocks))
	}
	first = blocks[0][1]
	kept := strings.ReplaceAll(rancher2Guest.ReplaceAllString(first, ""), "rancher2_cluster_v2.", "farrier_rancher_cluster_v2.")
	moved := strings.Replace(blocks[1][1], "# The same arguments as before.", rkeArguments.FindStringSubmatch(first)[1], 1)
	return first, kept + moved
}

func TestTheReadmesExampleAddsOneTolerationAndMovesWithoutAChange(t *testing.T) {
	t.Parallel()
	first, second := readmeSteps(t)
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		r, name, system := newRancher(t, w), sandbox.Name("guest"), spare.Namespace(t)
		harvester, err := r.AddHarvester(t.Context(), name+"-harvester", local.Config(), "v1.7.0")
		must(t, err)
		credential, err := r.AddCloudCredential(t.Context(), name+"-harvester", harvester)
		must(t, err)
		r.Prepare(name, spare.Config())
		spare.Apply(t, `
apiVersion: apps/v1
kind: Deployment
metadata: {name: rke2-coredns-rke2-coredns, namespace: `+system+`}
spec:
  selector: {matchLabels: {app: dns}}
  template:
    metadata: {labels: {app: dns}}
    spec: {containers: [{name: dns, image: example.invalid/dns}], tolerations: [{key: theirs, operator: Exists}]}`)
		ours := strings.NewReplacer("cattle-global-data:cc-x7k2p", credential, `= "prod"`, `= "`+name+`"`, "vms", local.Namespace(t), "kube-system", system)
		spec := func() any {
			return sandbox.Field(local.Get(t, "provisioning.cattle.io/v1", "Cluster", "fleet-default", name), "spec")
		}

		w.Config(ours.Replace(first))
		w.Apply()
		before := spec()
		w.Config(ours.Replace(second))
		w.Apply()
		if !reflect.DeepEqual(spec(), before) {
			t.Errorf("the move changed the cluster's spec from %v to %v", before, spec())
		}
		got := sandbox.Field(spare.Get(t, "apps/v1", "Deployment", system, "rke2-coredns-rke2-coredns"), "spec", "template", "spec", "tolerations")
		want := []any{map[string]any{"key": "theirs", "operator": "Exists"}, map[string]any{"key": "system", "operator": "Exists"}}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("the tolerations are %v, want %v", got, want)
		}
		w.Destroy()
	})
}
