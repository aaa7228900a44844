package bundle

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/engine/redact"
	"terraform-provider-farrier/internal/run/scope"
)

// Read compares each member with what was applied. The failure is Gone if the cluster has nothing of the bundle.
func Read(ctx context.Context, in *scope.Scope, client *kube.Client, state State) (State, error) {
	inv, err := open(ctx, client, state)
	if disowned, ok := errors.AsType[*apply.DisownedError](err); ok {
		in.Warn("Bundle has another owner", "On "+disowned.Error()+".")
	}
	if err != nil {
		return state, err
	}
	members := slices.DeleteFunc(inv.sorted(), func(m *member) bool { return m.IsHook })
	seen := make([]apply.ReadResult, len(members))
	err = each(ctx, members, func(at int, m *member) (err error) {
		seen[at], err = inv.read(ctx, client, *m)
		return err
	})
	if err != nil {
		return state, err
	}

	next := State{Name: state.Name, Owner: state.Owner, UID: inv.uid(), Objects: inv.hookSummary()}
	// A create that has failed gets none, whatever it has taken over or nearly finished. See Delete.
	if state.Revision != "" {
		next.Revision = cmp.Or(inv.Revision, state.Revision)
	}
	if inv.isLost {
		next.Drift = append(next.Drift, inventoryRef(state.Name).Qualified()+", the inventory: missing")
	}
	for at, m := range members {
		switch {
		case seen[at].Live != nil && m.Recovered:
			next.Objects[m.Key] = state.Objects[m.Key]
		case seen[at].Live != nil:
			next.Objects[m.Key] = m.driftedFields(seen[at])
			for _, path := range seen[at].Drift {
				next.Drift = append(next.Drift, m.Key+": "+path)
			}
		case m.mayBeGone():
			next.Objects[m.Key] = m.fields()
		default:
			next.Drift = append(next.Drift, m.Key+": missing")
		}
	}
	return next, nil
}

// read gives a result without Live if the member is gone, or is no longer the bundle's.
func (inv *inventory) read(ctx context.Context, client *kube.Client, m member) (apply.ReadResult, error) {
	state, err := inv.stateOf(ctx, client, m)
	if err != nil {
		return apply.ReadResult{}, m.unlessAbsent(err)
	}
	seen, err := apply.Read(ctx, client, state)
	return seen, m.unlessAbsent(err)
}

// unlessAbsent gives nil for a failure that says the member is not there. One that was never seen cannot be of a kind that is
// not served.
func (m *member) unlessAbsent(err error) error {
	if m.State.UID == "" && (kube.IsNotServed(err) || kube.MaybeStored(err)) {
		return nil
	}
	return failure.Unless(err, failure.Gone)
}

// mayBeGone reports whether the member's absence is no drift.
func (m *member) mayBeGone() bool {
	return deletesItself(m.State.Ref, m.State.Applied) && !m.Pending && !m.Failed
}

func (m *member) fields() Fields {
	fields := leavesOf(m.State.Applied).fields()
	fields[uidField] = string(m.State.UID)
	return fields
}

// driftedFields gives the member's fields with their live values.
func (m *member) driftedFields(seen apply.ReadResult) Fields {
	var fields Fields
	if len(seen.Drift) == 0 {
		fields = m.fields()
	} else {
		current := apply.WithoutNulls(seen.Current).(map[string]any)
		// Were this annotation removed from the object, its values would still be secret. So are those that a killed apply has left.
		if redact.IsWhole(m.State.Applied) || redact.IsWhole(seen.Live.Object) {
			current = annotationsPath.Field(redact.WholeAnnotation).With(current, "true")
		}
		fields = leavesOf(current).fieldsAgainst(leavesOf(m.State.Applied), driftedValue)
	}
	// The engine names a Secret's drifted keys, and keeps their values to itself.
	for _, path := range seen.Drift {
		if fields[path] == hiddenValue {
			fields[path] = driftedValue
		}
	}
	fields[uidField] = string(seen.Live.GetUID())
	return fields
}
