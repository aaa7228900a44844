package apply

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-farrier/internal/engine/managedfields"
	objectpath "terraform-provider-farrier/internal/engine/path"
)

// The server retains the old values of a few fields that an update leaves out, so to remove one the body must reset it.

// podSpecs are where the built-in kinds keep the spec of a pod, or of the pods that they make.
var podSpecs = [][]string{{"spec"}, {"template", "spec"}, {"spec", "template", "spec"}, {"spec", "jobTemplate", "spec", "template", "spec"}}

// resetRetainedFields puts into body what a new object would have for each such field that the write removes.
func (w *write) resetRetainedFields(body, live *unstructured.Unstructured) {
	if !w.state.Adopted && !isCustom(w.state.Ref) {
		w.dropServiceAccount(body, live)
		w.resetFamilyPolicy(body, live)
	}
}

// dropServiceAccount is needed because the server copies serviceAccountName and its older alias serviceAccount into
// each other, so the pods would keep the account's rights.
func (w *write) dropServiceAccount(body, live *unstructured.Unstructured) {
	for _, at := range podSpecs {
		pod, running := mapAt(body.Object, at...), mapAt(live.Object, at...)
		named := !isUnset(pod["serviceAccountName"]) || !isUnset(pod["serviceAccount"])
		if pod["containers"] == nil || running["serviceAccount"] == nil || named {
			continue
		}
		// A Pod cannot change its account, and a new one would get the same.
		if live.GetKind() == "Pod" && running["serviceAccount"] == "default" {
			continue
		}
		spec := objectpath.Fields(at...)
		if w.ownsAlone(live, spec.Field("serviceAccountName"), spec.Field("serviceAccount")) {
			pod["serviceAccountName"], pod["serviceAccount"] = "", ""
		}
	}
}

// resetFamilyPolicy takes a Service back to one IP family.
func (w *write) resetFamilyPolicy(body, live *unstructured.Unstructured) {
	spec, running := mapAt(body.Object, "spec"), mapAt(live.Object, "spec")
	if !w.isService(spec) || spec["ipFamilyPolicy"] != nil || running["ipFamilyPolicy"] == "SingleStack" {
		return
	}
	// These get or need both families anyway.
	families, _ := spec["ipFamilies"].([]any)
	addresses, _ := spec["clusterIPs"].([]any)
	isDualStack := len(families) > 1 || len(addresses) > 1
	headlessWithoutSelector := isHeadless(running) && objectpath.IsEmpty(spec["selector"])
	if isDualStack || headlessWithoutSelector {
		return
	}
	policy := objectpath.Fields("spec", "ipFamilyPolicy")
	_, configured := policy.Get(w.prior.Applied)
	if (configured || w.prior.Applied == nil) && w.ownsAlone(live, policy) {
		spec["ipFamilyPolicy"] = "SingleStack"
	}
}

// staysHeadless reports whether the write removes clusterIP = "None", which only a new Service can be without.
func (w *write) staysHeadless(body, live *unstructured.Unstructured) bool {
	spec := mapAt(body.Object, "spec")
	if w.state.Adopted || w.spec.Partial || !w.isService(spec) {
		return false
	}
	return isHeadless(mapAt(w.prior.Applied, "spec")) && isHeadless(mapAt(live.Object, "spec")) && !isHeadless(spec)
}

// isService reports whether the write is of a Service that has addresses of its own.
func (w *write) isService(spec map[string]any) bool {
	return groupKind(w.state.Ref) == schema.GroupKind{Kind: "Service"} && spec != nil && spec["type"] != "ExternalName"
}

func isHeadless(spec map[string]any) bool {
	return spec["clusterIP"] == "None" || equal(spec["clusterIPs"], []any{"None"})
}

// ownsAlone reports whether the write's manager owns one of the fields, and nobody else owns any.
func (w *write) ownsAlone(live *unstructured.Unstructured, paths ...objectpath.Path) bool {
	var owners []string
	for _, entry := range managedfields.Of(live.Object) {
		if slices.ContainsFunc(paths, func(path objectpath.Path) bool { return entry.Fields.Has(managedfields.PathOf(path)) }) {
			owners = append(owners, entry.Manager)
		}
	}
	return slices.Equal(owners, []string{w.state.Manager})
}

func isUnset(name any) bool { return name == nil || name == "" }
