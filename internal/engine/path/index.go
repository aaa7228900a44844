package path

import "hash/maphash"

// Index finds items by their paths, however many there are. Items come in the order in which they were added. The zero value
// is empty.
type Index[T any] struct {
	// at has each item under the hash of its path, and within under that of each start of its path too.
	at, within map[uint64][]*indexed[T]
}

type indexed[T any] struct {
	path Path
	item T
}

func (x *Index[T]) Add(path Path, item T) {
	if x.at == nil {
		x.at, x.within = map[uint64][]*indexed[T]{}, map[uint64][]*indexed[T]{}
	}
	added, hashes := &indexed[T]{path, item}, path.hashes()
	for _, hash := range hashes {
		x.within[hash] = append(x.within[hash], added)
	}
	x.at[hashes[len(path)]] = append(x.at[hashes[len(path)]], added)
}

// At gives the items with this very path.
func (x *Index[T]) At(path Path) []T { return matching(x.at[path.hashes()[len(path)]], path.Equal) }

// First gives the first item with this very path, or the zero value.
func (x *Index[T]) First(path Path) (first T) {
	if items := x.At(path); len(items) > 0 {
		return items[0]
	}
	return first
}

// Within gives the items whose paths the given one contains.
func (x *Index[T]) Within(path Path) []T {
	return matching(x.within[path.hashes()[len(path)]], path.Contains)
}

// Around gives the items whose paths contain the given one, the outermost first.
func (x *Index[T]) Around(path Path) (items []T) {
	for depth, hash := range path.hashes() {
		items = append(items, matching(x.at[hash], path[:depth].Equal)...)
	}
	return items
}

func matching[T any](candidates []*indexed[T], matches func(Path) bool) (items []T) {
	for _, candidate := range candidates {
		if matches(candidate.path) {
			items = append(items, candidate.item)
		}
	}
	return items
}

// hashes gives a hash of each start of the path, from the empty one to the whole. Equal paths have equal hashes.
func (p Path) hashes() []uint64 {
	type hashed struct {
		parent, name, identity uint64
		kind                   StepKind
		skip                   int
	}
	hashes := make([]uint64, len(p)+1)
	for i, step := range p {
		hashes[i+1] = maphash.Comparable(seed, hashed{hashes[i], maphash.String(seed, step.Name), step.identityHash(), step.Kind, step.Skip})
	}
	return hashes
}
