package machineconfig

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
)

// HarvesterKind is the kind of the configs of Harvester's node driver.
const HarvesterKind = "HarvesterConfig"

// KindOf gives the kind of a driver's configs.
func KindOf(driver string) string {
	if driver == "" {
		return ""
	}
	return strings.ToUpper(driver[:1]) + driver[1:] + "Config"
}

// DriverOf is the reverse of KindOf.
func DriverOf(kind string) string { return strings.ToLower(strings.TrimSuffix(kind, "Config")) }

// Spec is what a resource wants.
type Spec struct {
	Kind, Namespace string
	// GenerateName goes between "nc-" and a random suffix.
	GenerateName        string
	Labels, Annotations map[string]string

	// Fields and WriteOnly are by the driver's names. Where both have a field, the second is merged over the first.
	Fields, WriteOnly map[string]any
	// Versions holds the version of each write-only field that is written only when that changes, or on drift.
	Versions map[string]string

	// Partial says, at plan, that some values are unknown and were left out. Unknown names the fields among them, unless
	// AnyUnknown says that their names are unknown too.
	Partial, AnyUnknown bool
	Unknown             []string
}

// EveryField is the key in Spec.Versions of a version that is for all write-only fields.
const EveryField = "*"

// keepsValue reports whether a write-only field is to stay as it was written, because its version and its plain twin do.
func (s Spec) keepsValue(name string, applied Spec) bool {
	version := func(of Spec) string { return cmp.Or(of.Versions[name], of.Versions[EveryField]) }
	sameVersion := version(s) != "" && version(s) == version(applied)
	return sameVersion && field{s.Kind, name}.same(s.Fields[name], applied.Fields[name])
}

// State is what a resource keeps between runs.
type State struct {
	Object apply.State
	// Applied is the last Spec, without its write-only values. A refresh puts drifted values in it.
	Applied Spec
	// Drift names the write-only fields that someone has changed.
	Drift []string
}

// ID is that of rancher2_machine_config_v2.
func (s State) ID() string { return s.Object.Ref.Namespace + "/" + s.Object.Ref.Name }

// Ref names a config.
func Ref(kind, namespace, name string) kube.Ref {
	return kube.Ref{APIVersion: APIVersion, Kind: kind, Namespace: namespace, Name: name}
}

// Recover rebuilds the object's state, which Terraform withholds from the destroy of a tainted resource.
func Recover(ref kube.Ref, owner string) apply.State {
	return apply.Recover(apply.Spec{Object: ref.Object().Object, Owner: owner, NoBaseline: true}, "")
}

// writeOnlyFields names the fields that were last written as write-only.
func (s State) writeOnlyFields() (names []string) {
	for _, path := range s.Object.WriteOnly {
		names = append(names, path[0].Label())
	}
	return names
}

// managedFields names the fields that the resource has set.
func (s State) managedFields() []string {
	return slices.AppendSeq(s.writeOnlyFields(), maps.Keys(s.Applied.Fields))
}

// manifest gives the object with these fields. Without a name, the engine draws one.
func (s Spec) manifest(name string, fields map[string]any) map[string]any {
	object := Ref(s.Kind, s.Namespace, name).Object()
	if name == "" {
		object.SetGenerateName("nc-" + s.GenerateName + "-")
	}
	if len(s.Labels) > 0 {
		object.SetLabels(s.Labels)
	}
	if len(s.Annotations) > 0 {
		object.SetAnnotations(s.Annotations)
	}
	maps.Copy(object.Object, fields)
	return object.Object
}

// isField tells a driver's field from the rest of an object, among which it lies.
func isField(name string) bool {
	return !slices.Contains([]string{"apiVersion", "kind", "metadata", "status"}, name)
}
