package apply

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/document"
	"terraform-provider-farrier/internal/base/field"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/engine/redact"
)

// Spec is what a resource wants an object to be.
type Spec struct {
	// Object is the manifest, with a name or a generateName. Nulls in it mean "not set".
	Object map[string]any
	// WriteOnly is merged over Object, lists of named entries by name, and is stored nowhere.
	WriteOnly map[string]any
	// WriteOnlyVersion, if set, makes a new version, and not a new value, the reason to write WriteOnly.
	WriteOnlyVersion string
	// Sensitive lists values in Object that no message may quote.
	Sensitive []string

	// Owner is the id that marks a new object. Create draws one if it is empty.
	Owner string
	// Manager is the field manager, or empty for the default.
	Manager string
	// Force takes over fields that another manager owns. Repairing drift does so without it.
	Force bool
	// ForceClaims lets an adoption take over fields that another Farrier resource has set to something else.
	ForceClaims bool
	// Adopt takes over an object that is there already, instead of refusing it.
	Adopt bool
	// TakeOver, if set, says whether an object that is there already may become the resource's own, as after an import.
	TakeOver func(live *unstructured.Unstructured) bool
	// Computed names the fields that others may change once they are written.
	Computed []field.Path
	// CompanionNamespace holds the companion Secret of a cluster-scoped object.
	CompanionNamespace string

	// Moved says that the state is another provider's, which a moved block has brought.
	Moved bool
	// Partial says, at plan, that some values are unknown and were left out.
	Partial bool
	// Unnamed says that some of those leave it open which object is meant.
	Unnamed bool
	// NoBaseline is for a caller that finds the drift of plain fields itself.
	NoBaseline bool
	// Previous is the manifest as it was last applied, where such a caller can tell. Its state has none.
	Previous map[string]any
}

// Ref names the object as the manifest does.
func (s Spec) Ref() kube.Ref { return kube.RefOf(&unstructured.Unstructured{Object: s.Object}) }

// identityFields name the object.
var identityFields = []field.Path{{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "generateName"}, {"metadata", "namespace"}}

// Validate finds what is wrong without asking a cluster.
func (s Spec) Validate() error {
	for _, path := range identityFields {
		value := path.Get(s.Object)
		if _, ok := value.(string); !ok && value != nil {
			return fmt.Errorf("%s must be a string; put it in quotes", path)
		}
		over := path.Get(s.WriteOnly)
		if over != nil && !equal(over, value) && !s.Partial {
			return fmt.Errorf("%s cannot be write-only, because it names the object; set it in the manifest", path)
		}
	}
	for _, manifest := range []map[string]any{s.Object, s.WriteOnly} {
		// The server never sees the mistake, because adding the mark replaces whatever is no map.
		annotations := mapAt(manifest, "metadata")["annotations"]
		_, isMap := annotations.(map[string]any)
		isEmpty := isUnset(annotations) || equal(annotations, []any{})
		if !isMap && !isEmpty {
			return errors.New("metadata.annotations must be a map of strings")
		}
	}
	ref := s.Ref()
	if document.IsList(s.Object) {
		return errors.New("this is a list of objects; use farrier_bundle")
	}
	switch {
	case s.Partial:
	case ref.APIVersion == "":
		return errors.New("apiVersion is missing")
	case ref.Kind == "":
		return errors.New("kind is missing")
	case ref.Name == "" && namePrefix(s) == "":
		return errors.New("metadata.name is missing")
	}
	if ref.IsSecret() {
		return errors.Join(validateContent(s.Object), validateContent(s.WriteOnly))
	}
	return nil
}

// writeOnlyValues gives the write-only values as they are sent, or nil if there are none.
func (s Spec) writeOnlyValues() map[string]any {
	manifest := sanitize(s.WriteOnly, s.Ref())
	for _, path := range identityFields {
		parent, _ := path[:len(path)-1].Get(manifest).(map[string]any)
		delete(parent, path[len(path)-1].(string))
	}
	maps.DeleteFunc(manifest, func(_ string, value any) bool { return redact.OutlineOf(value) == nil })
	if len(manifest) == 0 {
		return nil
	}
	return manifest
}

// digest is the same for equal configurations, and proves no ownership. It ends up on the object, so it must not depend
// on a Secret's values. The states of 0.2.0 imply it as their owner id, so it must not change either.
func (s Spec) digest() string {
	manifest := sanitize(s.Object, s.Ref())
	if s.Ref().IsSecret() {
		manifest["data"] = slices.Sorted(maps.Keys(mapAt(manifest, "data")))
		delete(mapAt(manifest, "metadata", "annotations"), redact.LastApplied)
	}
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode([]any{manifest, s.Adopt, s.Manager}) // Plain values always encode.
	return hex.EncodeToString(hash.Sum(nil)[:10])
}

// serverMetadata is in a manifest only because it was exported from a cluster.
var serverMetadata = []string{
	"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "selfLink", "managedFields",
}

// managedAnnotations are those that Farrier or a controller rewrites as it goes. An exported manifest has them too, and
// to insist on its values would be a fight without end.
var managedAnnotations = []string{
	OwnerAnnotation, record.Annotation,
	"deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation", "cattle.io/status", "field.cattle.io/publicEndpoints",
}

// sanitize copies a document without what must not be sent.
func sanitize(document map[string]any, ref kube.Ref) map[string]any {
	document = withoutNulls(document)
	metadata := mapAt(document, "metadata")
	for _, name := range serverMetadata {
		delete(metadata, name)
	}
	for _, key := range managedAnnotations {
		delete(mapAt(metadata, "annotations"), key)
	}
	for _, name := range []string{"labels", "annotations"} {
		entries := mapAt(metadata, name)
		if entries != nil && len(entries) == 0 {
			delete(metadata, name)
		}
	}
	if ref.Kind == "ClusterRole" && hasAggregatedRules(document) {
		delete(document, "rules")
	}
	if ref.IsSecret() {
		encodeContent(document)
	}
	return document
}

// hasAggregatedRules reports whether a controller fills in a role's rules. Vendors' bundles give those as an empty list.
func hasAggregatedRules(role map[string]any) bool {
	rules, _ := role["rules"].([]any)
	return len(rules) == 0 && role["aggregationRule"] != nil
}
