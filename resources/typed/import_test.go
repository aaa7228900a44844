package typed

import (
	"strings"
	"testing"

	"terraform-provider-farrier/internal/typed/kinds"
)

func FuzzAnImportIDNamesOneObjectOrIsRefused(f *testing.F) {
	for _, seed := range []string{"cluster=lab,default/a", " cluster=fleet-default/prod, a\n", "cluster=lab,/a", "cluster=,a/b/c", "default/a"} {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, id string, clusterScoped bool) {
		r := &resource{kind: kinds.Named("config_map_v1")}
		if clusterScoped {
			r.kind = kinds.Named("namespace_v1")
		}
		cluster, ref, err := r.toImport(id, nil)
		if id == "" || err != nil {
			return
		}
		if cluster == "" || ref.Name == "" || (ref.Namespace == "") != clusterScoped || strings.Contains(ref.Namespace+ref.Name, "/") {
			t.Fatalf("%q gave %q and %+v", id, cluster, ref)
		}
	})
}
