package claim

import "context"

// Discard takes the holder out of the companion of an object that is about to be deleted. The annotation stays, so
// that the write-only values are still concealed for as long as the object lingers.
func (l *Ledger) Discard(ctx context.Context, id string) error {
	return l.saveCompanion(ctx, l.companion.without(id))
}
