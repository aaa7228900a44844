package apply

import (
	"fmt"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run"
)

// ExistsError says that the name is taken by an object that this resource did not create.
type ExistsError struct {
	Cluster string
	Ref     kube.Ref
	// Owner is the id that the object is marked with, or empty.
	Owner string
}

func (e *ExistsError) Error() string {
	return e.WithRemedy("set adopt = true to manage your fields of it and give them back on destroy, or import it to own it")
}

// WithRemedy words the error for a type that has its own way to deal with someone else's object.
func (e *ExistsError) WithRemedy(remedy string) string {
	text := fmt.Sprintf("cluster %q: %s already exists, and this resource did not create it", e.Cluster, e.Ref)
	resume := run.ResumeAdvice(e.Owner)
	switch {
	case e.Owner == "":
		return text + "; " + remedy
	case resume == "":
		return text + ": two resources of this configuration describe it; remove one"
	}
	return fmt.Sprintf("%s. It is marked as another Farrier resource's, and was left as it is.\n\n%s.\n\n"+
		"If this resource has only changed its address, add a moved block. If create_before_destroy is replacing it, "+
		"the new object needs another name. If another state manages it, choose another name, or %s.", text, resume, remedy)
}

// DisownedError says that the state's object now bears another resource's mark. To this resource it is gone.
type DisownedError struct {
	Cluster string
	Ref     kube.Ref
}

func (e *DisownedError) Error() string {
	return fmt.Sprintf("cluster %q: another Farrier resource has taken over %s, as an import does, so this one no longer manages it", e.Cluster, e.Ref)
}

// BlockedError says that a manifest is valid, but that the object cannot be updated to it, and will not be replaced
// unasked. A plan should pass it on as a warning: Terraform plans the update even under -replace, so an error would
// block its own remedy.
type BlockedError struct {
	Err error
	Ref kube.Ref
	// Immutable says that the change is to an immutable field, and no clash with another manager's.
	Immutable bool
}

func (e *BlockedError) Unwrap() error { return e.Err }

func (e *BlockedError) Error() string { return e.Err.Error() + "\n\n" + e.advice() }

func (e *BlockedError) advice() string {
	switch {
	case groupKind(e.Ref) == crdKind && hasMessage(e.Err, "status.storedVersions"):
		return "Objects may still be stored in a version that this change drops. Keep that version for now, write each object " +
			"again so that it is stored in the new one, and then take the old one out of the CRD's status.storedVersions."
	case !e.Immutable:
		return "The configuration is valid by itself, but not beside the fields that others have set. Remove those, or set them in the configuration."
	case holdsData(e.Ref):
		return fmt.Sprintf("To keep this %s, give the field the value that it has in the cluster. Any other needs a new one, "+
			"and deleting this one destroys what it holds. Only if that is intended, use -replace.", e.Ref.Kind)
	}
	return "This change needs a new object, and Farrier replaces one only where the plan has shown it. Plan again, or use -replace."
}
