package record

import "context"

// Revert gives back what the holder displaced, field ownership included, and takes it off the record. A value that
// somebody has changed since stays, and so does one that another holder claims too.
func (l *Ledger) Revert(ctx context.Context, id string) error { return l.leave(ctx, id, true) }

// Forget takes the holder off the record and leaves its values.
func (l *Ledger) Forget(ctx context.Context, id string) error { return l.leave(ctx, id, false) }

func (l *Ledger) leave(ctx context.Context, id string, undo bool) error {
	// Another holder of the same values may be known only there.
	if err := l.ReadCompanion(ctx, CompanionIfAllowed); err != nil {
		return err
	}
	h := l.Entry(id)
	if h == nil {
		return nil
	}
	if h.RestInCompanion {
		if err := l.ReadCompanion(ctx, WithCompanion); err != nil {
			return err
		}
	}
	e, err := l.Edit(Owner{ID: id, Manager: h.Manager, Subresource: h.Subresource, NoUndo: h.NoUndo}, nil)
	if err != nil {
		return err
	}
	if !undo {
		e.Object, e.restored, e.keepsValues = l.object, nil, true
	}
	_, err = e.Commit(ctx, e.Object)
	return err
}

// DropFromCompanion takes the holder out of the companion of an object that is about to be deleted. The annotation stays, so
// that the write-only values are still concealed for as long as the object lingers.
func (l *Ledger) DropFromCompanion(ctx context.Context, id string) error {
	return l.saveCompanion(ctx, l.companion.without(id))
}
