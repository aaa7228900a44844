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

// wish is what a patch would have written, had another not held some of it.
type wish struct {
	paths  []objectpath.Path
	result map[string]any
}

type wishKey struct {
	object types.UID
	owner  string
}

// gracious reports whether a patch that has been in conflict since started should wait longer.
func (e *Engine) gracious(started time.Time) bool {
	written := e.written.Load()
	return time.Since(started) < e.ConflictWait || written != nil && time.Since(*written) < e.ConflictWait
}

// commit writes the prepared edit. Two patches that share a field and change it together each find the other's old
// claim in the way. So the first leaves its wish, and the second, if that agrees with its own, takes the field.
func (j *job) commit(ctx context.Context) error {
	key := wishKey{j.ledger.Live().GetUID(), j.owner.ID}
	_, err := j.edit.Commit(ctx, j.result)
	conflict, contested := errors.AsType[*record.ConflictError](err)
	if contested && j.welcome(conflict) {
		j.owner.Force = true
		if err = j.prepare(ctx); err == nil {
			_, err = j.edit.Commit(ctx, j.result)
		}
		j.owner.Force = false
	} else if contested {
		j.engine.wishes.Store(key, j.wish())
	}
	if err == nil {
		j.engine.wishes.Delete(key)
	}
	return err
}

func (j *job) wish() wish {
	w := wish{result: j.result}
	for _, wanted := range j.wants {
		w.paths = append(w.paths, wanted.Path)
	}
	if h := j.ledger.Entry(j.owner.ID); h != nil && j.owner.KeepWriteOnly {
		for _, kept := range h.Claims {
			if kept.WriteOnly {
				w.paths = append(w.paths, kept.Path)
			}
		}
	}
	return w
}

// welcome reports whether everybody in the way is about to give up the contested paths, or to want the same of them.
func (j *job) welcome(conflict *record.ConflictError) bool {
	for owner, paths := range conflict.ByOwner {
		stored, _ := j.engine.wishes.Load(wishKey{j.ledger.Live().GetUID(), owner})
		theirs, wished := stored.(wish)
		if !wished || slices.ContainsFunc(paths, func(path objectpath.Path) bool {
			wanted, _ := path.Get(theirs.result)
			ours, _ := path.Get(j.result)
			return slices.ContainsFunc(theirs.paths, path.Overlaps) && !reflect.DeepEqual(wanted, ours)
		}) {
			return false
		}
	}
	return true
}
