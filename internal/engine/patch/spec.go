// Package patch changes part of somebody else's object as kubectl patch would, keeps it so, and reverts it.
//
// A patch is compiled into claims (package record) whenever it is written. Seeing whether it still holds, and reverting
// it, need only the record in the cluster. An [Engine] has one method for each step: Read, Plan, Apply and Revert.
// A job is the work of one patch on one object, and a want is a claim with its place in the patch.
package patch

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"terraform-provider-farrier/internal/client/kube"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/engine/wait"
	"terraform-provider-farrier/internal/run"
)

// Type is one of kubectl patch's types.
type Type string

// The empty Type is Strategic.
const (
	Strategic Type = "strategic"
	Merge     Type = "merge"
	JSON      Type = "json"
)

// Missing says what to do about a target that is not there.
type Missing string

// The empty Missing waits for a named target, and accepts a selector that matches nothing.
const (
	Wait Missing = "wait"
	Skip Missing = "skip"
)

// Target says which objects are patched: the one of that name, or those of a label selector. A selector without a
// namespace looks in all.
type Target struct {
	APIVersion, Kind, Namespace string
	Name, Selector              string
	// Subresource is "status", "scale" or empty.
	Subresource string
	// InSecret keeps the whole record in the companion Secret, which for a cluster-scoped object is in CompanionNamespace.
	InSecret           bool
	CompanionNamespace string
}

// Spec is what a resource wants.
type Spec struct {
	Target
	Type Type
	// Patch and WriteOnly are plain values: a map, or for JSON a list of operations. Either may be nil.
	Patch, WriteOnly any
	WriteOnlyVersion string
	// MergeLists maps the dotted ending of a list's path to the fields that identify an entry.
	MergeLists map[string][]string

	Manager     string
	Force       bool
	WhenMissing Missing
	// Keep leaves the values on an object that stops being the target. One that a selector no longer matches is reverted even so.
	Keep bool
	// Enforce also has an admission policy keep the patch, for new objects and against others' edits.
	Enforce bool
	Wait    wait.Spec
}

// State is what must be kept between runs. It holds nothing secret.
type State struct {
	// OwnerID is empty until the first Apply, and never changes after.
	OwnerID string
	Target  Target
	// Patched maps the name of each patched object, as in kube-system/aws-auth, to its uid.
	Patched map[string]string
	// Revision changes with each write of write-only values. It is empty if there are none.
	Revision string
	// Copies maps uids to the plain part of our record, in case somebody strips the annotation. It may be lost.
	Copies map[string]string
	// Predecessor is the field manager of a resource that this one was moved from, until the first Apply.
	Predecessor string
	// Imported is the user's word, until the first Apply, that an identical patch on record is this very one.
	Imported bool
	// Replaces is the owner id of the instance that a new patch replaces, in a plan that is told.
	Replaces    string
	Enforcement Enforcement
}

func sortWarnings(warnings []run.Warning) {
	slices.SortFunc(warnings, func(a, b run.Warning) int { return strings.Compare(a.Detail, b.Detail) })
}

func (t Target) String() string {
	if t.Selector != "" {
		return t.ref().String() + " matching " + t.Selector
	}
	return t.ref().String()
}

// Validate finds what is wrong with the target without asking a cluster.
func (t Target) Validate() error {
	switch {
	case t.APIVersion == "" || t.Kind == "":
		return errors.New("api_version and kind must not be empty")
	case (t.Name == "") == (t.Selector == ""):
		return errors.New("set exactly one of name and label_selector, and not to an empty string")
	case !slices.Contains([]string{"", "status", "scale"}, t.Subresource):
		return fmt.Errorf("the subresource %q cannot be patched and undone; use status or scale", t.Subresource)
	case t.Selector != "" && strings.TrimSpace(t.Selector) == "":
		return errors.New("label_selector is blank, which would select everything")
	}
	if _, err := labels.Parse(t.Selector); err != nil {
		return fmt.Errorf("label_selector: %w", err)
	}
	return nil
}

// Validate finds what is wrong with the spec without asking a cluster. Its errors quote no values.
func (s Spec) Validate() error {
	return errors.Join(s.Target.Validate(), s.ValidateContent())
}

// ValidateContent is Validate for all but the target.
func (s Spec) ValidateContent() error {
	if !slices.Contains([]Type{"", Strategic, Merge, JSON}, s.Type) {
		return fmt.Errorf("type is %q; use strategic, merge or json", s.Type)
	}
	for name, fields := range s.MergeLists {
		if name == "" || slices.Contains(fields, "") {
			return errors.New("merge_lists has an empty list name or field name")
		}
	}
	if err := s.Type.validate(s.Patch); err != nil {
		return fmt.Errorf("patch: %w", err)
	}
	if err := s.Type.validate(s.WriteOnly); err != nil {
		return fmt.Errorf("patch_wo: %w", err)
	}
	return s.validateEnforced()
}

func (t Type) validate(patch any) error {
	_, isMap := patch.(map[string]any)
	_, isList := patch.([]any)
	switch {
	case patch == nil:
		return nil
	case t == JSON:
		_, err := parseOperations(patch)
		return err
	case isList:
		return errors.New(`it is a list; for a list of operations, set type = "json"`)
	case !isMap:
		return errors.New("it must be an object, or YAML or JSON text that holds one")
	}
	return nil
}

func (t Target) ref() kube.Ref {
	return kube.Ref{APIVersion: t.APIVersion, Kind: t.Kind, Namespace: t.Namespace, Name: t.Name}
}

// store is for one of the target's objects. It knows the uid that an object of that name had when it was patched.
func (t Target) store(client *kube.Client, state State, object *unstructured.Unstructured) record.Store {
	store, name := record.Store{Client: client, CompanionNamespace: t.CompanionNamespace}, objectName(object)
	if state.Target.refOf(name).Qualified() == t.refOf(name).Qualified() {
		store.KnownUID = state.Patched[name]
	}
	return store
}

// hasPatched reports whether the state lists this very object, and not just one of its name.
func (s State) hasPatched(object *unstructured.Unstructured) bool {
	return s.Patched[objectName(object)] == string(object.GetUID())
}

// specDigest digests what decides the plain claims, so that a plan need not compile a patch to know that it is on record.
func (s Spec) specDigest() string {
	var lists map[string][]string
	if len(s.MergeLists) > 0 {
		lists = s.MergeLists
	}
	return record.Fingerprint([]any{
		s.Selector, s.Subresource, cmp.Or(s.Type, Strategic), s.Patch, lists, cmp.Or(s.Manager, kube.DefaultFieldManager), s.InSecret,
	})
}

// owner describes the patch to the record. Its digest also has the keys of the write-only patch, which alone may tell two
// resources apart.
func (s Spec) owner(id string) record.Owner {
	specDigest := s.specDigest()
	if s.WriteOnly != nil {
		specDigest += "." + record.Fingerprint(s.Type.withoutValues(s.WriteOnly))
	}
	return record.Owner{
		ID: id, SpecDigest: specDigest, Manager: s.Manager, Subresource: s.Subresource,
		WriteOnly: s.WriteOnly, Version: s.WriteOnlyVersion, InSecret: s.InSecret, Force: s.Force, Enforced: s.Enforce,
	}
}

// withoutValues gives a patch's keys.
func (t Type) withoutValues(patch any) any {
	var parts []any
	if t == JSON {
		operations, _ := parseOperations(patch)
		for _, op := range operations {
			parts = append(parts, op.path)
		}
		return parts
	}
	switch patch := patch.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(patch)) {
			parts = append(parts, name, t.withoutValues(patch[name]))
		}
	case []any:
		for _, entry := range patch {
			parts = append(parts, objectpath.KeyOf(entry, []string{"name"}), t.withoutValues(entry))
		}
	}
	return parts
}

// needsCompanion reports whether the patch is known to keep some of its record in a Secret.
func (s Spec) needsCompanion() bool { return s.WriteOnly != nil || s.Target.needsCompanion() }

func (t Target) needsCompanion() bool { return t.InSecret || t.Subresource != "" || t.ref().IsSecret() }

// identity gives the fields that merge_lists names for the list at path. The longest ending wins.
func (s Spec) identity(path objectpath.Path) (fields []string, named bool) {
	var dotted, best string
	for _, step := range path {
		if step.Kind == objectpath.FieldStep {
			dotted += "." + step.Name
		}
	}
	for ending := range s.MergeLists {
		if strings.HasSuffix(dotted, "."+ending) && len(ending) > len(best) {
			best = ending
		}
	}
	return s.MergeLists[best], best != ""
}
