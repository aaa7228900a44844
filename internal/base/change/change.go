// Package change names what a plan can find that apply has to do, in the same words for every engine and every type.
package change

import "terraform-provider-farrier/internal/base/field"

// Kind is what it takes to make the cluster what the configuration says. A later kind takes more than an earlier one.
type Kind int

const (
	// None means that the cluster is as configured.
	None Kind = iota
	// Update means that something has to be written, or waited for.
	Update
	// Recreate means that the state's object is not on this cluster, so the update will make one with another uid.
	Recreate
	// Replace means that something has to be deleted first.
	Replace
)

// ReplacementError says that a change deletes something, which an update never does. A plan turns it into a
// replacement where it may. An update that meets it stops before it writes.
type ReplacementError struct {
	// Reason continues "This needs a replacement, because".
	Reason string
	// Attributes are what the plan blames. Terraform ignores those that have not changed.
	Attributes []string
	// Fields are places inside attributes that it blames. Each starts with the name of its attribute.
	Fields []field.Path
}

func (e *ReplacementError) Error() string {
	return e.Reason + ". That takes a replacement, which the plan could not show, so nothing was written. " +
		"Plan again, without -refresh=false. If the value is never known at plan, use -replace."
}

// CannotUpdate is the summary of a plan's warning that apply will fail.
const CannotUpdate = "Cannot update in place"
