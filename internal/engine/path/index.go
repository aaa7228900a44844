package path

import "hash/maphash"

// Index finds items by their paths, however many there are. Items come in the order in which they were added. The zero value
// is empty.
type Index[T any] struct {
	all []*indexed[T]
	// at has each item under the hash of its path, and within under that of each start of its path too. Both are nil while
	// there are few items.
	at, within map[uint64][]*indexed[T]
}

type indexed[T any] struct {
	path Path
	item T
}

func (x *Index[T]) Add(path Path, item T) {
	x.all = append(x.all, &indexed[T]{path, item})
	unhashed := x.all[len(x.all)-1:]
	switch {
	case len(x.all) < longList:
		return
	case x.at == nil:
		x.at, x.within, unhashed = map[uint64][]*indexed[T]{}, map[uint64][]*indexed[T]{}, x.all
	}
	for _, added := range unhashed {
		hashes := added.path.hashes()
		for _, hash := range hashes {
			x.within[hash] = append(x.within[hash], added)
		}
		whole := hashes[len(added.path)]
		x.at[whole] = append(x.at[whole], added)
	}
}

// At gives the items with this very path.
func (x *Index[T]) At(path Path) []T { return x.find(x.at, path, path.Equal) }

// First gives the first item with this very path, or the zero value.
func (x *Index[T]) First(path Path) (first T) {
	if items := x.At(path); len(items) > 0 {
		return items[0]
	}
	return first
}

// Within gives the items whose paths the given one contains.
func (x *Index[T]) Within(path Path) []T { return x.find(x.within, path, path.Contains) }

// Around gives the items whose paths contain the given one, the outermost first.
func (x *Index[T]) Around(path Path) (items []T) {
	for depth := range len(path) + 1 {
		items = append(items, x.At(path[:depth])...)
	}
	return items
}

func (x *Index[T]) find(byHash map[uint64][]*indexed[T], path Path, matches func(Path) bool) (items []T) {
	candidates := x.all
	if byHash != nil {
		candidates = byHash[path.hashes()[len(path)]]
	}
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
