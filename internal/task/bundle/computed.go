package bundle

import (
	"cmp"
	"regexp"
	"slices"

	"terraform-provider-farrier/internal/base/field"
)

// Computed is a field that others may change, in the members of one kind and name. An empty kind or name stands for all.
type Computed struct {
	Kind, Name string
	Path       field.Path
}

var computedPrefix = regexp.MustCompile(`^([A-Z]\w*)(?:/([^\s"\[]+))?:`)

// ParseComputed reads PATH, KIND:PATH or KIND/NAME:PATH.
func ParseComputed(text string) (computed Computed, err error) {
	if prefix := computedPrefix.FindStringSubmatch(text); prefix != nil {
		computed.Kind, computed.Name, text = prefix[1], prefix[2], text[len(prefix[0]):]
	}
	computed.Path, err = field.ParsePattern(text)
	return computed, err
}

// computedIn gives the computed fields that an item sets.
func (s Spec) computedIn(it *item) []field.Path {
	paths := emptySecretKeys(it)
	isSet := func(path field.Path) bool { return path.Get(it.manifest) != nil }
	for _, computed := range s.Computed {
		isMeant := cmp.Or(computed.Kind, it.ref.Kind) == it.ref.Kind && cmp.Or(computed.Name, it.ref.Name) == it.ref.Name
		if isMeant && slices.ContainsFunc(computed.Path.Expand(it.manifest), isSet) {
			paths = append(paths, computed.Path)
		}
	}
	return paths
}
