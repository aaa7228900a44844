package patch

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/run"
)

// write patches one object. A stale copy of it counts only if a write, which its resourceVersion guards, succeeds.
func (j *job) write(ctx context.Context, state State, object *unstructured.Unstructured, stale bool) error {
	ref, started := kube.RefOf(object), time.Now()
	return retry.OnLater(ctx, func() error {
		err := j.engine.edit(ctx, j.client, ref, object, func(withLiveValues *unstructured.Unstructured) error {
			err := j.attempt(ctx, state, withLiveValues)
			if unproven := j.ledger == nil || j.ledger.Live() == object; stale && unproven && (err == nil || failure.Is(err, failure.Refused)) {
				if withLiveValues, err = j.client.Get(ctx, ref); err == nil {
					err = j.attempt(ctx, state, withLiveValues)
				}
			}
			return err
		})
		if _, contested := errors.AsType[*record.ConflictError](err); contested && j.engine.gracious(started) {
			object, stale = nil, false
			return retry.Later(err)
		}
		return err
	})
}

func (j *job) attempt(ctx context.Context, state State, object *unstructured.Unstructured) (err error) {
	scope := record.CompanionIfAllowed
	if j.spec.WriteOnly != nil || j.spec.InSecret {
		scope = record.WithCompanion
	}
	if j.ledger, err = j.spec.store(j.client, state, object).Open(ctx, object, scope); err != nil {
		return err
	}
	j.recoverEntry(state)
	lost := recordLost(j.ledger, state) && state.Target == j.spec.Target
	if err := j.prepare(ctx); err != nil {
		return err
	}
	lost = lost || j.restoredWithoutRecord(state)
	// An attempt that follows a lost reply finds nothing left to warn of.
	if j.warnings == nil {
		j.warnings = append(j.droppedEntryWarnings(), j.sameSpecWarnings(state)...)
		if lost {
			j.warnings = append(j.warnings, lossWarning(j.client, object))
		}
	}
	return j.commit(ctx)
}

// restoredWithoutRecord reports whether another object of a member's name has the patch in it, and no word of that.
func (j *job) restoredWithoutRecord(state State) bool {
	live := j.ledger.Live()
	uid, isMember := state.Patched[objectName(live)]
	replaced := isMember && uid != string(live.GetUID()) && state.Target == j.spec.Target
	return replaced && len(j.ledger.Entries()) == 0 && reflect.DeepEqual(j.edit.Object, j.ledger.Object())
}

// recoverEntry puts back on record what is ours but not filed under our id.
func (j *job) recoverEntry(state State) {
	j.predecessor = state.Predecessor
	if state.OwnerID == "" {
		j.ledger.Inherit(j.owner.ID, j.owner.SpecDigest, func(twin string) bool { return state.Imported || run.Resumes(twin) })
	} else {
		j.ledger.RecoverFromCopy(state.OwnerID, state.Copies[string(j.ledger.Live().GetUID())])
	}
}

// sameSpecWarnings warns a new patch of an identical one from another run. Each keeps the values in place for the other, which
// is right for two states, and would outlast every destroy if the other is what a killed create has left.
func (j *job) sameSpecWarnings(state State) []Warning {
	if state.OwnerID != "" {
		return nil
	}
	for _, twin := range j.ledger.WithSameSpec(j.owner.ID, j.owner.SpecDigest) {
		if run.ResumeAdvice(twin.ID) != "" {
			return []Warning{{"An identical patch is there already", fmt.Sprintf("In cluster %q, %s has the same patch from another resource. "+
				"Its values stay until both are destroyed.\n\n%s", j.client.Name(), j.spec.Target, run.ShareAdvice(twin.ID))}}
		}
	}
	return nil
}
