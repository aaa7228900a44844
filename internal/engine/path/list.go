package path

import (
	"hash/maphash"
	"maps"
	"slices"
)

// longList is the length from which hashing a list's entries pays.
const longList = 32

// List finds many entries of one list. Step.Index compares each entry on the way, which for thousands of steps takes seconds.
type List struct {
	entries []any
	// hashes has one for each entry, of the fields by which the step hashedFor knows it.
	hashes    []uint64
	hashedFor Step
}

// NewList takes entries that must not change while it is in use.
func NewList(entries []any) *List { return &List{entries: entries} }

// Index is Step.Index.
func (l *List) Index(step Step) int {
	if len(l.entries) < longList || !step.InList() {
		return step.Index(l.entries)
	}
	if l.hashes == nil || !step.knowsEntriesLike(l.hashedFor) {
		l.hashedFor, l.hashes = step, step.hashAll(l.entries)
	}
	wanted, skip := step.identityHash(), step.Skip
	for i, hash := range l.hashes {
		if hash != wanted || !step.Matches(l.entries[i]) {
			continue
		}
		if skip == 0 {
			return i
		}
		skip--
	}
	return -1
}

// Get is Step.Get.
func (l *List) Get(step Step) (any, bool) {
	if at := l.Index(step); at >= 0 {
		return l.entries[at], true
	}
	return nil, false
}

// Count is Step.Count.
func (l *List) Count(step Step) int {
	step.Skip = 0
	for l.Index(step) >= 0 {
		step.Skip++
	}
	return step.Skip
}

// is reports whether the List is of this very slice.
func (l *List) is(entries []any) bool {
	return l != nil && len(l.entries) == len(entries) && len(entries) > 0 && &l.entries[0] == &entries[0]
}

// replace is slices.Replace.
func (l *List) replace(from, to int, entries []any) {
	l.entries = slices.Replace(l.entries, from, to, entries...)
	if l.hashes != nil {
		l.hashes = slices.Replace(l.hashes, from, to, l.hashedFor.hashAll(entries)...)
	}
}

func (s Step) knowsEntriesLike(other Step) bool {
	return s.Kind == other.Kind && maps.EqualFunc(s.Key, other.Key, func(_, _ any) bool { return true })
}

var seed = maphash.MakeSeed()

// identityHash is the entryHash of the entries that the step matches.
func (s Step) identityHash() uint64 {
	if s.Kind == EntryStep {
		return s.entryHash(s.Entry)
	}
	return s.entryHash(s.Key)
}

func (s Step) entryHash(entry any) (hash uint64) {
	if s.Kind == EntryStep {
		return maphash.String(seed, show(entry))
	}
	fields, _ := entry.(map[string]any)
	for name := range s.Key {
		hash += maphash.String(seed, show(KeyValue(fields, name)))
	}
	return hash
}

func (s Step) hashAll(entries []any) []uint64 {
	hashes := make([]uint64, len(entries))
	for i, entry := range entries {
		hashes[i] = s.entryHash(entry)
	}
	return hashes
}
