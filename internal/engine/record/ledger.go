package record

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/kube"
	objectpath "terraform-provider-farrier/internal/engine/path"
)

// Store reads and writes the records of one cluster.
type Store struct {
	Client *kube.Client
	// CompanionNamespace holds the companions of cluster-scoped objects. It is kube-system unless set.
	CompanionNamespace string
	// KnownUID is the uid under which the reader last saw the object, or empty. A restored object has another, and
	// may have no annotation to say where its companion is.
	KnownUID string
}

// Scope says how much of a record to read.
type Scope int

const (
	// AnnotationOnly costs no request.
	AnnotationOnly Scope = iota
	// WithCompanion costs one, and fails if Secrets may not be read.
	WithCompanion
	// CompanionIfAllowed takes a companion that may not be read for one that is not there.
	CompanionIfAllowed
)

// Ledger is an object and its record, as they were read. It is not safe for concurrent use.
type Ledger struct {
	store Store
	get   func(context.Context, kube.Ref) (*unstructured.Unstructured, error)

	live *unstructured.Unstructured
	// object is live without the record's annotation, which no claim may see.
	object map[string]any
	values *objectpath.Reader
	// secret is the companion, or nil. companionRead says that it was asked for.
	secret        *unstructured.Unstructured
	companionRead bool

	// restoredFrom is the uid that a restored object had, and restoredCompanion the companion that was restored along with it.
	restoredFrom      string
	restoredCompanion *unstructured.Unstructured

	header header
	// whole is the record, and annotation and companion its parts as they are stored.
	annotation, companion, whole record
}

// OpenCached reads the record of live for a refresh or a plan, through the client's cache.
func (s Store) OpenCached(ctx context.Context, live *unstructured.Unstructured, scope Scope) (*Ledger, error) {
	return (&Ledger{store: s, get: s.Client.GetCached}).load(ctx, live, scope)
}

// Open reads the record of live afresh, for a write.
func (s Store) Open(ctx context.Context, live *unstructured.Unstructured, scope Scope) (*Ledger, error) {
	return (&Ledger{store: s, get: s.Client.Get}).load(ctx, live, scope)
}

// Require checks the rights that the companion of an object in the namespace needs, and writes nothing. The namespace
// is empty for a cluster-scoped object.
func (s Store) Require(ctx context.Context, namespace string) error {
	err := s.Client.RequirePermissions(ctx, kube.Permissions{Resource: "secrets", Namespace: s.namespace(namespace), Verbs: []string{"get", "create", "update", "delete"}})
	if err != nil && !s.Client.GrantsSecretsByName(ctx, s.namespace(namespace)) {
		return fmt.Errorf("what is secret of Farrier's record goes in a Secret: %w", err)
	}
	return nil
}

func (s Store) namespace(target string) string {
	return cmp.Or(target, s.CompanionNamespace, "kube-system")
}

func (l *Ledger) load(ctx context.Context, live *unstructured.Unstructured, scope Scope) (*Ledger, error) {
	if l.store.KnownUID != string(live.GetUID()) {
		l.restoredFrom = l.store.KnownUID
	}
	if err := l.setLive(live); err != nil {
		return nil, err
	}
	return l, l.ReadCompanion(ctx, scope)
}

// setLive takes in a state of the object.
func (l *Ledger) setLive(live *unstructured.Unstructured) error {
	stored, err := readFrom(live.Object)
	if err != nil {
		return l.unusable(live, err)
	}
	l.live, l.object = live, annotated(live.Object, "")
	l.values = objectpath.NewReader(l.object)
	l.header, l.annotation = stored.header, stored.Entries
	switch {
	case len(stored.Entries) == 0:
	case !stored.isOf(live):
		// The annotation was copied from another object, and only its write-only paths count. A note is never copied.
		inNote := slices.DeleteFunc(slices.Clone(stored.Entries), func(entry *Entry) bool { return !entry.inNote })
		copied := slices.DeleteFunc(stored.Entries, func(entry *Entry) bool { return entry.inNote })
		l.annotation = inNote.withResidue(residueID, copied.writeOnlyPaths())
	case stored.UID != "" && stored.UID != string(live.GetUID()):
		l.annotation, l.restoredFrom = l.annotation.from(Restored), stored.UID
	case stored.isRolledBack(live.Object):
		l.annotation = l.annotation.from(RolledBack)
		l.header.Rollbacks++
	}
	l.annotation, err = l.annotation.withReceipts(live)
	if err != nil {
		return l.unusable(live, err)
	}
	l.whole = join(l.annotation, l.companion)
	return nil
}

func (l *Ledger) unusable(live *unstructured.Unstructured, cause error) error {
	return fmt.Errorf("cluster %q: cannot use the annotation %s of %s: %w", l.store.Client.Name(), Annotation, kube.RefOf(live), cause)
}

// Live is the object as it was last read or written. It must not be changed.
func (l *Ledger) Live() *unstructured.Unstructured { return l.live }

// Object is Live without the record's annotation. It must not be changed.
func (l *Ledger) Object() map[string]any { return l.object }

// Entry gives an owner's part of the record, or nil. It must not be changed.
func (l *Ledger) Entry(id string) *Entry { return l.whole.find(id) }

// Entries gives every owner's part of the record. They must not be changed.
func (l *Ledger) Entries() []*Entry {
	return slices.DeleteFunc(slices.Clone(l.whole), (*Entry).isResidue)
}

// Complete reports whether the owner is on record, and no part of its entry is unread or lost.
func (l *Ledger) Complete(id string) bool {
	entry := l.Entry(id)
	return entry != nil && !entry.RestInCompanion
}

// Drifted gives the owner's claims whose live values are not what was written.
func (l *Ledger) Drifted(id string) []RecordedClaim {
	entry := l.whole.findOrEmpty(id)
	object := l.seenBy(entry)
	return slices.DeleteFunc(slices.Clone(entry.Claims), func(c RecordedClaim) bool { return entry.holds(c, object) })
}

// IsOnlyAnnounced reports whether the annotation is still the one that a create has sent, which lacks the object's uid.
// Without that, a restored object does not find its companion.
func (l *Ledger) IsOnlyAnnounced() bool { return len(l.annotation) > 0 && l.header.UID == "" }

// IsWriteOnlyStale reports whether the owner's write-only values must be written, or taken back: they were never written or
// their record is lost, their last write was cut short, somebody changed them, the version changed, or, without a
// version, the values did. The ledger must have been read with its companion.
func (l *Ledger) IsWriteOnlyStale(owner Owner) bool {
	entry := l.whole.findOrEmpty(owner.ID)
	written := entry.WriteOnlyDigest != ""
	if !written || owner.WriteOnly == nil {
		return written != (owner.WriteOnly != nil)
	}
	object := l.seenBy(entry)
	return owner.Version != entry.Version ||
		owner.Version == "" && digest(entry.Salt, owner.WriteOnly) != entry.WriteOnlyDigest ||
		slices.ContainsFunc(entry.Claims, func(c RecordedClaim) bool {
			return c.WriteOnly && (len(c.PreviousDigests) > 0 || !entry.holds(c, object))
		})
}

func (l *Ledger) WriteOnlyClaims(id string) []RecordedClaim {
	return l.whole.findOrEmpty(id).writeOnlyClaims()
}

// CopyWriteOnly copies the live values of the owner's write-only claims into desired, since a server-side apply that left
// them out would delete them.
func (l *Ledger) CopyWriteOnly(id string, desired map[string]any) error {
	entry := l.whole.findOrEmpty(id)
	var carried []Claim
	object := l.seenBy(entry)
	for _, c := range entry.writeOnlyClaims() {
		if value, found := object.Get(c.Path); found {
			carried = append(carried, Claim{Path: c.Path, Op: c.Op, Value: value})
		}
	}
	if err := Apply(desired, carried); err != nil {
		return fmt.Errorf("keeping the write-only values: %w", err)
	}
	return nil
}

// Without gives a copy of the object as it would be if the owner left.
func (l *Ledger) Without(id string) (map[string]any, error) {
	edit, err := l.Edit(Owner{ID: id}, nil)
	if err != nil {
		return nil, err
	}
	return edit.Object, nil
}

// Holds reports whether path is claimed by the owner and has the value that it wrote.
func (l *Ledger) Holds(id string, path objectpath.Path) bool {
	entry := l.whole.findOrEmpty(id)
	c := entry.claim(path)
	return c != nil && entry.holds(*c, l.values)
}

// ClaimedByOthers reports whether anybody but the owner claims path.
func (l *Ledger) ClaimedByOthers(id string, path objectpath.Path) bool {
	return slices.ContainsFunc(l.whole, func(entry *Entry) bool { return entry.ID != id && entry.claim(path) != nil })
}

// Stored reports whether the cluster has anything on record for the owner.
func (l *Ledger) Stored(id string) bool {
	return l.annotation.find(id) != nil || l.companion.find(id) != nil
}
