package patch

import (
	"cmp"
	"encoding/json"
	"maps"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/base/versioned"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/patch"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

// The computed attributes. They are not private state, because a create that fails loses that and must still be undone.
const (
	ownerID = "holder_id"
	targets = "targets"
)

// Attributes are those that every patch has, cluster among them.
func Attributes() []*tfprotov6.SchemaAttribute {
	return []*tfprotov6.SchemaAttribute{
		lifecycle.ClusterAttribute(), lifecycle.ResolvedClusterAttribute(),
		server.Computed(ownerID, tftypes.String, "This resource's name in the record that Farrier keeps in the cluster."),
		server.Computed(targets, tftypes.Map{ElementType: tftypes.String}, "The uid of each patched object, by `namespace/name`. If the objects change between plan and apply, the next refresh catches up."),
		lifecycle.DriftAttribute("The paths that have drifted, without their values. A selector lists twenty, and counts the rest. Empty after an apply."),
	}
}

const privateVersion = 1

// private is the private state. A patch can do without all of it.
type private struct {
	Version int `json:"version"`
	// Applied holds the encoded arguments as they were before Codec.Show wrote drift into them.
	Applied map[string][]byte `json:"applied,omitempty"`
	// Unfinished says that the last apply failed, perhaps only in its wait, which leaves no other trace.
	Unfinished  bool              `json:"unfinished,omitempty"`
	Copies      map[string]string `json:"copies,omitempty"`
	Predecessor string            `json:"predecessor,omitempty"`
	Imported    bool              `json:"imported,omitempty"`
	// Enforcement may be on although the arguments say otherwise, after an update that has failed.
	Enforcement patch.Enforcement `json:"enforcement,omitzero"`

	// OwnerID repeats the attribute for the plan of a replacement, which is given only the private state.
	OwnerID string `json:"owner,omitempty"`
	// Selected is what the last refresh found that targets will be after an apply, if that is not what it is.
	Selected map[string]string `json:"selected,omitzero"`
	// Unrefreshed says that the last refresh did without the cluster.
	Unrefreshed bool `json:"unrefreshed,omitempty"`
	// Patched and Revision are the true targets and revision, if the last apply had to keep others. See keepPromises.
	Patched  map[string]string `json:"patched,omitzero"`
	Revision string            `json:"revision,omitempty"`
}

func (p private) encode() []byte {
	p.Version = privateVersion
	// Strings and bytes always encode.
	encoded, _ := json.Marshal(p)
	return encoded
}

// replacedOwner gives the owner id in the private state that the plan of a create is given: that of the instance
// which -replace or replace_triggered_by replaces. Any other create gets none.
func replacedOwner(encoded []byte) string {
	var replaced private
	_ = json.Unmarshal(encoded, &replaced) // The plan of the old instance has reported a damaged one.
	return replaced.OwnerID
}

// state is what a patch keeps, and what a read has just seen.
type state struct {
	// arguments are those that were last applied, without the drift that was written into them. Nil means the planned ones.
	arguments *server.Values
	spec      patch.Spec
	patch     patch.State
	private   private

	drift []string
	// current is for Codec.Show, and nil without drift.
	current any
	// isStored says that the arguments' computed attributes are up to date with patch.
	isStored bool
	// isApplied says that this is the result of an apply that has succeeded.
	isApplied bool
}

func (s *state) orZero() state {
	if s == nil {
		return state{}
	}
	return *s
}

// refreshed gives the state after a read.
func (s state) refreshed(report patch.ReadResult) *state {
	next := &state{arguments: s.arguments, patch: report.State, private: s.private, current: report.Current, drift: report.Drift}
	wasStored := s.private.Patched == nil && s.private.Revision == ""
	isSame := maps.Equal(report.State.Patched, s.patch.Patched) && report.State.Revision == s.patch.Revision
	next.isStored = wasStored && isSame

	next.private.Patched, next.private.Revision = nil, ""
	next.private.Unrefreshed, next.private.Selected = false, nil
	if !maps.Equal(report.Selected, report.State.Patched) {
		next.private.Selected = report.Selected
	}
	return next
}

// unfinished gives what to save after a failed apply that has got as far as next.
func (s state) unfinished(next patch.State) *state {
	saved := &state{patch: next, private: private{Copies: next.Copies, Unfinished: true}}
	if s.patch.OwnerID == "" {
		saved.private.Predecessor, saved.private.Imported = s.patch.Predecessor, s.patch.Imported
	} else if s.patch.Target == next.Target {
		saved.arguments, saved.drift = s.arguments, lifecycle.Drift(s.arguments)
	}
	return saved
}

func (a adapter) DecodeState(step *lifecycle.Step) (prior state, err error) {
	if len(step.Private) > 0 {
		if err := versioned.DecodePrivate(step.Private, &prior.private, &prior.private.Version, privateVersion); err != nil {
			return prior, err
		}
	}
	prior.arguments = step.Prior.Clone()
	for name, encoded := range prior.private.Applied {
		prior.arguments.SetEncoded(name, encoded)
	}
	spec, err := a.codec.Decode(prior.arguments)
	prior.spec = spec.Spec
	prior.patch = patch.State{
		OwnerID: step.Prior.String(ownerID), Target: spec.Target, Patched: tfvalue.StringMap(step.Prior.Get(targets)),
		Copies: prior.private.Copies, Predecessor: prior.private.Predecessor, Imported: prior.private.Imported,
		Enforcement: prior.private.Enforcement,
	}
	prior.patch.Enforcement.On = prior.patch.Enforcement.On || spec.Enforce
	if step.Prior.Has(server.Revision) {
		prior.patch.Revision = cmp.Or(prior.private.Revision, step.Prior.String(server.Revision))
	}
	if prior.private.Patched != nil {
		prior.patch.Patched = prior.private.Patched
	}
	return prior, err
}

func (a adapter) EncodeState(step *lifecycle.Step, s state) error {
	if s.arguments != nil {
		if s.arguments.Same(step.State, lifecycle.Cluster) {
			s.arguments.Copy(step.State, lifecycle.ResolvedCluster)
		}
		step.State = s.arguments.Clone()
	}
	s.private.Applied = nil
	if s.current != nil {
		a.codec.Show(step.State, s.current)
		s.private.Applied = s.arguments.Unlike(step.State)
	}
	if !s.isStored {
		step.State.Set(targets, tfvalue.FromStringMap(s.patch.Patched))
		step.State.SetString(ownerID, s.patch.OwnerID)
		step.State.SetRevision(s.patch.Revision)
	}
	if s.isApplied {
		s.keepPromises(step)
	}
	s.private.OwnerID, s.private.Enforcement = s.patch.OwnerID, s.patch.Enforcement
	step.SetDrift(s.drift)
	step.Private = s.private.encode()
	return nil
}

// movable are hashicorp/kubernetes' patch-like resources, each with its core kind if it does not store one.
var movable = map[string]string{
	"kubernetes_labels": "", "kubernetes_annotations": "", "kubernetes_env": "",
	"kubernetes_node_taint": "Node", "kubernetes_config_map_v1_data": "ConfigMap", "kubernetes_secret_v1_data": "Secret",
}

// Move takes over one of hashicorp/kubernetes' patch-like resources, and reports whether the source is one. It gives
// only the target. The values are the configuration's to give, and a Secret's should leave the state.
func Move(source server.Source, call *server.Call) (target kube.Ref, known bool) {
	kind, known := movable[source.Type]
	if !known || source.Provider != "kubernetes" {
		return target, false
	}
	var old struct {
		APIVersion string `json:"api_version"`
		Kind       string `json:"kind"`
		Manager    string `json:"field_manager"`
		Metadata   []struct{ Name, Namespace string }
	}
	if err := json.Unmarshal(source.State.JSON, &old); err != nil {
		lifecycle.Report(&call.Diagnostics, "Cannot read the state of "+source.Type, err)
	}
	target = kube.Ref{APIVersion: cmp.Or(old.APIVersion, "v1"), Kind: cmp.Or(kind, old.Kind)}
	for _, metadata := range old.Metadata {
		target.Namespace, target.Name = metadata.Namespace, metadata.Name
	}
	call.Private = private{Predecessor: cmp.Or(old.Manager, record.HashiCorpManager)}.encode()
	return target, true
}

// Import is for a patch that takes the place of one of hashicorp/kubernetes', or of Farrier's own. The first apply takes
// what that one added for its own addition, so that destroy removes it.
func Import(call *server.Call) {
	call.Private = private{Predecessor: record.HashiCorpManager, Imported: true}.encode()
}
