package patch

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-farrier/internal/engine/openapi"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
)

// merging says how the entries of a list are told apart.
type merging struct {
	// fields identify an entry. With none, the whole entry does.
	fields []string
	// strategic lists are ordered as kubectl orders them. In the others a new entry goes last.
	strategic bool
	schema    *openapi.Schema
}

// mergingOf gives nil for a list that is replaced whole.
func (c *compiler) mergingOf(path objectpath.Path, entries []any) (*merging, error) {
	fields, named := c.spec.identity(path)
	inText := slices.ContainsFunc(path, objectpath.Step.InText)
	switch {
	case named && (inText || len(fields) == 0):
		return &merging{fields: fields, schema: &openapi.Schema{}}, nil
	case !named && (inText || c.spec.Type == Merge):
		return nil, nil
	}
	known, err := c.schema()
	if err != nil {
		return nil, err
	}
	switch list := known.At(path); {
	case named:
		return &merging{fields: fields, schema: known}, nil
	case strings.Contains(list.Strategy, "merge") && list.MergeKey == "":
		return &merging{strategic: true, schema: known}, nil
	case strings.Contains(list.Strategy, "merge"):
		m := &merging{fields: []string{list.MergeKey}, strategic: true, schema: known}
		// One port number may come twice, for TCP and UDP, and the merge key alone would fold the two into one.
		if m.repeats(path, entries) && len(list.ListKeys) > 0 {
			m.fields = list.ListKeys
		}
		return m, nil
	case known.Custom && (list.ListType == "map" || list.ListType == "set"):
		return &merging{fields: list.ListKeys, schema: known}, nil
	}
	return nil, nil
}

func (m *merging) step(path objectpath.Path, entry any) objectpath.Step {
	if len(m.fields) == 0 {
		return objectpath.Step{Kind: objectpath.EntryStep, Entry: literal(entry)}
	}
	return objectpath.Step{Kind: objectpath.KeyStep, Key: m.schema.Key(path, literal(entry), m.fields)}
}

func (m *merging) repeats(path objectpath.Path, entries []any) bool {
	seen := map[string]bool{}
	for _, entry := range entries {
		identity := record.Fingerprint(m.step(path, entry))
		if seen[identity] {
			return true
		}
		seen[identity] = true
	}
	return false
}

func (c *compiler) list(path objectpath.Path, source []any, entries []any, live, order any) error {
	instructed := func(instruction string) bool {
		return slices.ContainsFunc(entries, func(entry any) bool { return instructionOf(entry) == instruction })
	}
	m, err := c.mergingOf(path, entries)
	switch {
	case err != nil:
		return err
	case m == nil && instructed("delete"):
		return fmt.Errorf("%s is replaced whole, so %s = delete means nothing in it; name the list in merge_lists", path.Redacted(), directive)
	case m == nil || instructed("replace"):
		c.want(path, source, record.Equal, literal(entries))
		return nil
	case len(m.fields) > 0 && m.repeats(path, entries):
		return fmt.Errorf("two entries of %s have the same %s; remove one, or name more fields in merge_lists", path.Redacted(), strings.Join(m.fields, " and "))
	}

	liveEntries, _ := live.([]any)
	liveList := objectpath.NewList(liveEntries)
	var steps []objectpath.Step
	for i, entry := range entries {
		step := m.step(path, entry)
		if err := c.entry(path.Then(step), below(source, i), entry, liveList); err != nil {
			return err
		}
		if instructionOf(entry) != "delete" {
			steps = append(steps, step)
		}
	}
	if ordered, given := order.([]any); given {
		steps = nil
		for _, entry := range ordered {
			steps = append(steps, m.step(path, entry))
		}
	}
	if m.strategic {
		c.arrangements = append(c.arrangements, arrangement{path, func(before, after []any) []any { return m.arrange(path, steps, before, after) }})
	}
	return nil
}

func (c *compiler) entry(path objectpath.Path, source []any, entry any, list *objectpath.List) error {
	step := path.Last()
	fields, isMap := entry.(map[string]any)
	identified := slices.ContainsFunc(slices.Collect(maps.Keys(step.Key)), func(name string) bool { return fields[name] != nil })
	switch instruction := instructionOf(entry); {
	case instruction != nil && instruction != "delete":
		return fmt.Errorf("%s in %s must be delete or replace", directive, path.Redacted())
	case step.Kind == objectpath.KeyStep && (!isMap || !identified):
		return fmt.Errorf("an entry of %s has no %s, which tells it from the others", path.Parent().Redacted(), strings.Join(slices.Sorted(maps.Keys(step.Key)), " or "))
	case instruction == "delete":
		// kubectl deletes every entry with the key.
		for step.Skip = max(list.Count(step)-1, 0); step.Skip >= 0; step.Skip-- {
			c.want(path.Parent().Then(step), source, record.Absent, nil)
		}
		return nil
	case step.Kind == objectpath.EntryStep:
		c.want(path, source, record.Equal, step.Entry)
		return nil
	}

	first := len(c.wants)
	live, _ := list.Get(step)
	rest := maps.Clone(fields)
	maps.DeleteFunc(rest, func(name string, _ any) bool { _, isKey := step.Key[name]; return isKey })
	if err := c.fields(path, source, rest, live); err != nil {
		return err
	}
	if !slices.ContainsFunc(c.wants[first:], func(w want) bool { return w.Op != record.Absent }) {
		c.want(path, source, record.Present, nil)
	}
	return nil
}

// arrange orders a merged list as a strategic patch does. The patch's entries keep the patch's order and the others
// their own; one of the others goes first only if both it and the patch's next entry were there in that order before.
func (m *merging) arrange(path objectpath.Path, steps []objectpath.Step, before, after []any) []any {
	others := slices.Clone(after)
	var patched []any
	for _, step := range steps {
		if i := step.Index(others); i >= 0 {
			patched = append(patched, others[i])
			others = slices.Delete(others, i, i+1)
		}
	}
	position := func(entry any) int { return m.step(path, entry).Index(before) }
	var arranged []any
	for _, entry := range patched {
		for len(others) > 0 && position(others[0]) >= 0 && position(others[0]) < position(entry) {
			arranged, others = append(arranged, others[0]), others[1:]
		}
		arranged = append(arranged, entry)
	}
	return append(arranged, others...)
}
