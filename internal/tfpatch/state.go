package tfpatch

import (
	"encoding/json"
	"fmt"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/base/versioned"
	"terraform-provider-farrier/internal/engine/patch"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

const privateVersion = 1

// private is the private state. A patch can do without all of it.
type private struct {
	Version int `json:"version"`
	// Applied holds the encoded arguments as they were before Form.Show wrote drift into them.
	Applied map[string][]byte `json:"applied,omitempty"`
	// Unfinished says that the last apply failed, perhaps only in its wait, which leaves no other trace.
	Unfinished  bool              `json:"unfinished,omitempty"`
	Copies      map[string]string `json:"copies,omitempty"`
	Predecessor string            `json:"predecessor,omitempty"`
	Imported    bool              `json:"imported,omitempty"`
}

func (p private) encode() []byte {
	p.Version = privateVersion
	// Strings and bytes always encode.
	encoded, _ := json.Marshal(p)
	return encoded
}

// remembered is the prior state, decoded. It is zero for a create.
type remembered struct {
	// values are without the drift that was written into them.
	values  *server.Values
	private private
	spec    patch.Spec
	state   patch.State
}

func (l Lifecycle) recall(call *server.Call) (prior remembered, err error) {
	if call.Prior == nil {
		return prior, nil
	}
	if len(call.Private) > 0 {
		if err := versioned.DecodePrivate(call.Private, &prior.private, &prior.private.Version, privateVersion); err != nil {
			return prior, err
		}
	}

	prior.values = call.Prior.Clone()
	for name, encoded := range prior.private.Applied {
		prior.values.SetEncoded(name, encoded)
	}
	if prior.spec, _, err = l.Form.Decode(prior.values); err != nil {
		return prior, fmt.Errorf("reading the state: %w", err)
	}
	prior.state = patch.State{
		OwnerID: call.Prior.String(holderID), Target: prior.spec.Target, Patched: tfvalue.StringMap(call.Prior.Get(targets)),
		Copies: prior.private.Copies, Predecessor: prior.private.Predecessor, Imported: prior.private.Imported,
	}
	if call.Prior.Has(server.Revision) {
		prior.state.Revision = call.Prior.String(server.Revision)
	}
	return prior, nil
}

func store(values *server.Values, state patch.State) {
	uids := make(map[string]tftypes.Value, len(state.Patched))
	for name, uid := range state.Patched {
		uids[name] = tftypes.NewValue(tftypes.String, uid)
	}
	values.Set(targets, tftypes.NewValue(values.Type(targets), uids))
	values.SetString(holderID, state.OwnerID)
	values.SetRevision(state.Revision)
}
