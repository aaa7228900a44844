package lifecycle

import (
	"strings"
	"testing"

	"terraform-provider-farrier/internal/client/kube"
)

func TestAnImportIDNamesItsObjectOrItsMistake(t *testing.T) {
	cluster, ref, err := ParseID("cluster=fleet-default/prod, kind=Role,name=system:a=b,apiVersion=g.io/v1,namespace=n")
	if want := (kube.Ref{APIVersion: "g.io/v1", Kind: "Role", Namespace: "n", Name: "system:a=b"}); err != nil || cluster != "fleet-default/prod" || ref != want {
		t.Errorf("got %q, %+v, %v", cluster, ref, err)
	}
	for id, want := range map[string]string{
		"apiVersion=v1,kind=A,name=a":                  "cluster=NAME,",
		"cluster=a,apiVersion=v1,kind=A":               "needs apiVersion, kind and name",
		"cluster=a,api_version=v1,kind=A,name=a":       `"api_version=v1"`,
		"cluster=a,apiVersion=v1,kind=A,name=a,name=b": `"name=b"`,
	} {
		if _, _, err := ParseID(id); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", id, err, want)
		}
	}
}

func FuzzAnAcceptedImportIDIsComplete(f *testing.F) {
	for _, seed := range []string{"cluster=a," + exampleID, "cluster=,", "cluster=a,name"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, id string) {
		if cluster, ref, err := ParseID(id); err == nil && (cluster == "" || ref.APIVersion == "" || ref.Kind == "" || ref.Name == "") {
			t.Fatalf("%q gave %q, %+v", id, cluster, ref)
		}
	})
}
