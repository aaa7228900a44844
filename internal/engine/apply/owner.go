package apply

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/versioned"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/run"
)

// OwnerAnnotation marks an object that a Farrier resource owns. Its value is a format version and the owner id, as in
// "v2:0a1b...".
const OwnerAnnotation = record.OwnerAnnotation

const (
	ownerVersion = 2
	// In format 1 the id was a digest of the owner's configuration, and changed with it.
	digestVersion = 1
)

// markFor gives the part of an object that marks it as the owner's.
func markFor(owner string) map[string]any {
	mark := fmt.Sprintf("v%d:%s", ownerVersion, owner)
	return map[string]any{"metadata": map[string]any{"annotations": map[string]any{OwnerAnnotation: mark}}}
}

func parseMark(live *unstructured.Unstructured) (version int, owner string) {
	mark, _ := mapAt(live.Object, "metadata", "annotations")[OwnerAnnotation].(string)
	prefix, owner, _ := strings.Cut(mark, ":")
	version, _ = strconv.Atoi(strings.TrimPrefix(prefix, "v"))
	return version, owner
}

// OwnerOf gives the owner id that an object is marked with, or "".
func OwnerOf(live *unstructured.Unstructured) string {
	_, owner := parseMark(live)
	return owner
}

func checkMark(client *kube.Client, live *unstructured.Unstructured) error {
	version, _ := parseMark(live)
	if err := versioned.Check(version, ownerVersion); err != nil {
		return fmt.Errorf("cluster %q: the annotation %s of %s %w", client.Name(), OwnerAnnotation, kube.RefOf(live), err)
	}
	return nil
}

// marks reports whether live bears the state's owner id. A restore from a backup keeps that, and changes the uid.
func (s State) marks(live *unstructured.Unstructured) bool {
	return s.Owner != "" && OwnerOf(live) == s.Owner
}

// owns reports whether the state's resource may overwrite and delete live.
func (s State) owns(live *unstructured.Unstructured) bool {
	switch {
	case s.marks(live):
		return true
	case s.Adopted:
		return false
	case s.Imported && s.NeedsRead:
		// An import or a move is the user's word that the object is this resource's, whoever has marked it.
		return s.UID == "" || s.UID == live.GetUID()
	case s.UID != live.GetUID():
		return s.hadDigest() && OwnerOf(live) == s.FormerOwner
	}
	// It is the very object that the resource made or was given, and nobody has marked it as theirs since.
	version, owner := parseMark(live)
	olderConfiguration := version == digestVersion && (!run.IsDrawn(s.Owner) || s.hadDigest())
	return owner == "" || owner == s.FormerOwner || olderConfiguration
}

// hadDigest reports whether the resource has come by an object that 0.2.0 marked, as its backups still are.
func (s State) hadDigest() bool { return s.FormerOwner != "" && !run.IsDrawn(s.FormerOwner) }

// manages reports whether live is the object that the state's resource owns or has adopted.
func (s State) manages(live *unstructured.Unstructured) bool {
	stillAdopted := s.Adopted && (s.UID == live.GetUID() || record.ManagerOf(live, s.Owner) != "")
	return stillAdopted || s.owns(live)
}

// heir gives the id of another resource that has adopted the object, or "".
func (s State) heir(ledger *record.Ledger) string {
	for _, h := range ledger.Entries() {
		if h.IsAdoption() && h.ID != s.Owner {
			return h.ID
		}
	}
	return ""
}

// passMark makes another resource the owner of live.
func passMark(ctx context.Context, client *kube.Client, live *unstructured.Unstructured, heir string) error {
	marked := merge(live.Object, markFor(heir)).(map[string]any)
	change := kube.Change{From: live, To: marked, Preconditions: [][]string{{"metadata", "annotations", record.Annotation}}}
	_, err := client.Change(ctx, change, kube.WriteOptions{})
	return err
}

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
