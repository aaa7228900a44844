package partial

import (
	"strings"
	"testing"
)

func TestANodeIsImportedByTheIDThatHasItsTaints(t *testing.T) {
	cluster, ref, err := nodeTaint().parseID("cluster=lab,worker,example.com/key=value:NoSchedule,other=:NoExecute")
	if err != nil || cluster != "lab" || ref.String() != "Node worker" {
		t.Errorf("got %q, %v and %v", cluster, ref, err)
	}
}

func FuzzAnImportIDNamesOneTargetOrIsRefused(f *testing.F) {
	for _, seed := range []string{
		"cluster=lab,default/a", "cluster=lab,worker,a/b=c:NoSchedule", "cluster=lab,,a", "cluster=lab,/a", "cluster=,a/b/c",
		" cluster=fleet-default/prod, apiVersion=apps/v1,kind=Deployment,name=a\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, id string) {
		for _, resource := range []*resource{labels(), configMapData(), nodeTaint()} {
			cluster, ref, err := resource.parseID(id)
			if err != nil {
				continue
			}
			whole := cluster != "" && ref.APIVersion != "" && ref.Kind != "" && ref.Name != ""
			scoped := resource.kind == "" || (ref.Namespace == "") == resource.clusterScoped && !strings.ContainsAny(ref.Namespace+ref.Name, "/,")
			if !whole || !scoped {
				t.Fatalf("%q gave %s the target %q, %+v", id, resource.name, cluster, ref)
			}
		}
	})
}
