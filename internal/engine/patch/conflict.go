package patch

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
)

// The CLI does not tell a resource what else the run will do, so a conflict between two patches may be a passing one:
//   - The other patch is about to be destroyed, or to drop the field. Waiting cures that: see Engine.ConflictWait.
//   - Both are changing a field that they share, or are swapping fields, and each finds the other's old claim in its
//     way. The first leaves a pendingWrite and waits. The second takes the field, if the two writes agree.

// pendingWrite is what a patch would have written, but for a conflict.
type pendingWrite struct {
	paths  []objectpath.Path
	result map[string]any
}

type pendingKey struct {
	object  types.UID
	ownerID string
}

func (j *job) pendingKey(ownerID string) pendingKey {
	return pendingKey{j.ledger.Live().GetUID(), ownerID}
}

// isWorthWaiting reports whether err is a conflict that may still end, for a write that began at started.
func (e *Engine) isWorthWaiting(err error, started time.Time) bool {
	_, isConflict := errors.AsType[*record.ConflictError](err)
	lastWrite := e.lastWrite.Load()
	runIsBusy := lastWrite != nil && time.Since(*lastWrite) < e.ConflictWait
	return isConflict && (runIsBusy || time.Since(started) < e.ConflictWait)
}

// commit writes the prepared edit, and forces it if all the patches in its way agree.
func (j *job) commit(ctx context.Context) error {
	key := j.pendingKey(j.owner.ID)
	err := j.edit.Commit(ctx, j.result)
	conflict, isConflict := errors.AsType[*record.ConflictError](err)
	switch {
	case isConflict && j.othersAgree(conflict):
		err = j.force(ctx)
	case isConflict:
		j.engine.pending.Store(key, j.pendingWrite())
	}
	if err == nil {
		j.engine.pending.Delete(key)
	}
	return err
}

func (j *job) force(ctx context.Context) error {
	j.owner.Force = true
	defer func() { j.owner.Force = false }()
	if err := j.prepare(ctx); err != nil {
		return err
	}
	return j.edit.Commit(ctx, j.result)
}

func (j *job) pendingWrite() pendingWrite {
	pending := pendingWrite{result: j.result}
	for _, w := range j.wants {
		pending.paths = append(pending.paths, w.Path)
	}
	// Write-only claims that stay as they are were not compiled.
	if j.owner.KeepWriteOnly {
		for _, kept := range j.ledger.WriteOnlyClaims(j.owner.ID) {
			pending.paths = append(pending.paths, kept.Path)
		}
	}
	return pending
}

// othersAgree reports whether every patch in the way is about to give up the paths in conflict, or to write our values.
func (j *job) othersAgree(conflict *record.ConflictError) bool {
	for ownerID, paths := range conflict.ByOwner {
		stored, _ := j.engine.pending.Load(j.pendingKey(ownerID))
		other, isPending := stored.(pendingWrite)
		disagrees := func(path objectpath.Path) bool {
			theirs, _ := path.Get(other.result)
			ours, _ := path.Get(j.result)
			return slices.ContainsFunc(other.paths, path.Overlaps) && !reflect.DeepEqual(theirs, ours)
		}
		if !isPending || slices.ContainsFunc(paths, disagrees) {
			return false
		}
	}
	return true
}
