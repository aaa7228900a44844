// Package tfobject is the Terraform side of whole objects: the lifecycle of a resource that stands for one, and the
// lookup that the data source and the ephemeral resource share.
package tfobject

import (
	"context"
	"sync"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/cluster"
	"terraform-provider-farrier/internal/object"
	"terraform-provider-farrier/internal/ready"
	"terraform-provider-farrier/internal/tfcluster"
	"terraform-provider-farrier/internal/tfraw"
	"terraform-provider-farrier/internal/tfvalue"
)

// Form is how a resource type spells an object in its arguments.
type Form interface {
	// Decode reads a configuration or a state.
	Decode(values *tfraw.Values) (Desired, error)
	// Show makes the arguments of state describe current, so that a plan shows each live value beside the configured one.
	Show(state *tfraw.Values, current map[string]any)
	// Report sets the type's own computed attributes from the object, or makes them unknown if that is nil.
	Report(state *tfraw.Values, live *unstructured.Unstructured) error
	// Subject names the argument that a plan blames for a replacement.
	Subject() string
}

// Desired is what a resource's arguments ask for.
type Desired struct {
	object.Spec
	Wait ready.Spec
	// Keep leaves the object as it is on destroy.
	Keep bool
	// Unnamed says that it is not known yet which object is meant.
	Unnamed bool
	// Secretive says that there are write-only values, known or not.
	Secretive bool
}

// Lifecycle gives a Form the methods of a tfraw.Resource, but for Schema and Validate.
type Lifecycle struct {
	Form Form

	engine object.Engine
	// refreshed holds the uids that this process has read. See mayReplace.
	refreshed sync.Map
}

const (
	uid      = "uid"
	revision = "revision"
	drift    = "drift"
)

// Attributes are those that Lifecycle keeps.
func Attributes() []*tfprotov6.SchemaAttribute {
	return append(tfcluster.RawAttributes(),
		tfraw.Computed(uid, tftypes.String, "The object's uid."),
		tfraw.Computed(revision, tftypes.String, "Changes with each write of write-only values."),
		tfraw.Computed(drift, tftypes.List{ElementType: tftypes.String}, "The paths that have drifted, without their values. Empty after an apply."),
	)
}

// Read implements tfraw.Resource.
func (l *Lifecycle) Read(ctx context.Context, call *tfraw.Call) {
	state, ok := l.load(call)
	if !ok {
		return
	}
	refreshed := tfcluster.For(call).Refresh(ctx, func(ctx context.Context, on *cluster.Cluster) error {
		seen, err := l.engine.Read(ctx, on.Client, state)
		if err != nil {
			return err
		}
		if len(seen.Drift) > 0 || len(tfvalue.Elements(call.Prior.Get(drift))) > 0 {
			l.Form.Show(call.State, seen.Current)
		}
		return l.save(call, seen.State, seen.Live, seen.Drift)
	})
	if refreshed == tfcluster.Gone {
		call.State = nil
	} else if !call.Prior.IsNull(tfcluster.Name) {
		l.refreshed.Store(call.State.String(uid), true)
	}
}

// load gives the state of call.Prior, and reports whether it could.
func (l *Lifecycle) load(call *tfraw.Call) (object.State, bool) {
	var state object.State
	var err error
	if len(call.Private) > 0 {
		state, err = object.DecodeState(call.Private)
	} else {
		var desired Desired
		desired, err = l.Form.Decode(call.Prior)
		state = object.Recover(desired.Spec, types.UID(call.Prior.String(uid)))
	}
	if err != nil {
		tfcluster.Report(&call.Diagnostics, "Cannot read the state", err)
	}
	return state, err == nil
}

func (l *Lifecycle) save(call *tfraw.Call, state object.State, live *unstructured.Unstructured, drifted []string) error {
	call.Private = state.Encode()
	call.Identity = identityOf(call.State.String(tfcluster.Name), state.Ref)
	call.State.SetString(uid, string(state.UID))
	call.State.Set(drift, tfvalue.StringList(drifted))
	if call.State.SetNull(revision); state.Revision != "" {
		call.State.SetString(revision, state.Revision)
	}
	return l.Form.Report(call.State, live)
}
