package record

import "context"

// Revert gives back what the owner displaced, field ownership included, and takes it off the record. A value that
// somebody has changed since stays, and so does one that another owner claims too.
func (l *Ledger) Revert(ctx context.Context, id string) error { return l.remove(ctx, id, true) }

// Forget takes the owner off the record and leaves its values.
func (l *Ledger) Forget(ctx context.Context, id string) error { return l.remove(ctx, id, false) }

func (l *Ledger) remove(ctx context.Context, id string, undo bool) error {
	// Another owner of the same values may be known only to the companion.
	if err := l.ReadCompanion(ctx, CompanionIfAllowed); err != nil {
		return err
	}
	entry := l.Entry(id)
	if entry == nil {
		return nil
	}
	if entry.RestInCompanion {
		if err := l.ReadCompanion(ctx, WithCompanion); err != nil {
			return err
		}
	}
	e, err := l.Edit(Owner{ID: id, Manager: entry.Manager, Subresource: entry.Subresource, NoUndo: entry.NoUndo}, nil)
	if err != nil {
		return err
	}
	if !undo {
		e.Object, e.restored, e.keepsValues = l.object, nil, true
	}
	return e.Commit(ctx, e.Object)
}

// DropFromCompanion takes the owner out of the companion of an object that is about to be deleted. The annotation stays, so
// that the write-only values are still redacted for as long as the object lingers.
func (l *Ledger) DropFromCompanion(ctx context.Context, id string) error {
	return l.saveCompanion(ctx, l.companion.without(id))
}
