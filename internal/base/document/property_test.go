package document_test

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"terraform-provider-farrier/internal/base/document"
)

// line is a line of a drawn document, and the paths of the scalars, keys and brackets on it.
type line struct {
	text  string
	paths []string
}

// author draws a document in random styles.
type author struct {
	*rapid.T
	json  bool
	lines []line
	// count makes each comment and list entry unique.
	count int
}

func (a *author) pick(choices ...string) string { return rapid.SampledFrom(choices).Draw(a.T, "style") }

func (a *author) write(path, text string) {
	for i, part := range strings.Split(text, "\n") {
		if i > 0 {
			a.lines = append(a.lines, line{})
		}
		last := &a.lines[len(a.lines)-1]
		last.text += part
		if strings.TrimSpace(part) != "" {
			last.paths = append(last.paths, path)
		}
	}
}

func (a *author) comment() string {
	a.count++
	if a.json {
		return ""
	}
	return a.pick("", "", fmt.Sprint(" # é", a.count))
}

// newline ends a line, perhaps with a comment behind and below it.
func (a *author) newline(path, margin string) {
	a.write(path, a.comment()+"\n")
	if comment := a.comment(); comment != "" {
		a.write(path, a.pick("", "\n")+a.pick(margin, "")+comment[1:]+"\n")
	}
	a.write(path, margin)
}

func (a *author) keys() []string {
	names := rapid.SampledFrom([]string{"a", "b", "on", "y", "1.10", "ü😀"})
	return rapid.SliceOfNDistinct(names, 1, 4, rapid.ID).Draw(a.T, "keys")
}

func (a *author) key(name string) string {
	if a.json || a.pick("plain", "plain", "quoted") == "quoted" {
		return `"` + name + `"`
	}
	return name
}

func (a *author) scalar() string {
	a.count++
	if a.json {
		return fmt.Sprintf(a.pick("%d.0", "%d.10", "%de2", `"\u00e9\/%d"`, `"# %d"`), a.count)
	}
	return fmt.Sprintf(a.pick("%d.10", "0x%d", "+%d", "wörd%d", "a b%d", "'it''s # %d'", `"\"%d\\"`, "!!str %d", "&n%[1]d v%[1]d"), a.count)
}

func (a *author) flow(path, margin string, depth int) {
	kind := a.pick("scalar", "[]", "{}")
	if depth == 0 || kind == "scalar" && path != "" {
		a.write(path, a.scalar())
		return
	}
	if kind == "scalar" {
		kind = "{}"
	}
	spread, space := a.pick("spread", "line") == "spread", a.pick("", " ")
	a.write(path, kind[:1])
	keys := a.keys()
	for i, key := range keys {
		if spread {
			a.newline(path, margin+"  ")
		} else if i > 0 {
			a.write(path, space)
		}
		child := fmt.Sprintf("%s/%d", path, i)
		if kind == "{}" {
			child = path + "/" + key
			a.write(child, a.key(key)+": ")
		}
		a.flow(child, margin+"  ", depth-1)
		if i < len(keys)-1 || !a.json && space == "" {
			a.write(child, ",")
		}
	}
	if spread {
		a.newline(path, margin+" ")
	}
	a.write(path, kind[1:])
}

func (a *author) block(path, margin string, depth int) {
	isList := a.pick("map", "list") == "list"
	for i, key := range a.keys() {
		if i > 0 {
			a.newline(path, margin)
		}
		child, mark := path+"/"+key, a.key(key)+":"
		if isList {
			child, mark = fmt.Sprintf("%s/%d", path, i), "-"
		}
		a.write(child, mark)
		inner := margin + a.pick("  ", "    ")
		a.count++
		switch kind := a.pick("flow", "flow", "block", "block", "compact", "lines", "literal", "empty"); {
		case kind == "block" && depth > 0:
			a.newline(child, inner)
			a.block(child, inner, depth-1)
		case kind == "compact" && depth > 0 && isList:
			a.write(child, inner[len(margin)+1:])
			a.block(child, inner, depth-1)
		case kind == "lines":
			a.write(child, fmt.Sprintf(a.pick(" x%d\n%sz", " 'x%d\n\n%sz'"), a.count, inner))
		case kind == "literal":
			a.write(child, fmt.Sprintf(" %s%s\n%sx%d\n\n%[3]s # z", a.pick("|", "|-", ">", "|+"), a.comment(), inner, a.count))
		case kind == "empty" && !isList:
			a.write(child, a.pick("", " ~", " []", " {}"))
		default:
			a.write(child, " ")
			a.flow(child, inner, depth)
		}
	}
}

// drawDocument gives a text, and its lines.
func drawDocument(t *rapid.T) (string, []line) {
	a := &author{T: t, json: rapid.IntRange(0, 3).Draw(t, "syntax") == 3, lines: []line{{}}}
	if a.json {
		a.flow("", "", 3)
	} else {
		margin := a.pick("", "  ")
		a.write("", a.pick("", "---\n", "# top\n\n")+margin)
		a.block("", margin, 2)
	}
	a.write("", a.pick("\n", "\n\n", a.comment()+"\n"))
	var texts []string
	for _, l := range a.lines {
		texts = append(texts, l.text)
	}
	return a.pick("", "\ufeff") + strings.Join(texts, a.pick("\n", "\r\n")), a.lines
}

// drawEdit makes one change to value. It gives the path of what it changed, and of the collection whose entries it
// added to or removed from, if it did.
func drawEdit(t *rapid.T, value any, path string) (edited any, changed, resized string) {
	action := rapid.SampledFrom([]string{"descend", "descend", "descend", "add", "remove", "move"}).Draw(t, "action")
	switch value := value.(type) {
	case map[string]any:
		if len(value) == 0 || action == "add" {
			value["new"+rapid.StringN(0, 2, -1).Draw(t, "key")] = plainValue(2).Draw(t, "value")
			return value, path + "/new", path
		}
		key := rapid.SampledFrom(slices.Sorted(maps.Keys(value))).Draw(t, "key")
		switch action {
		case "remove":
			delete(value, key)
			return value, path + "/" + key, path
		case "move":
			value[key] = plainValue(2).Draw(t, "value")
			return value, path + "/" + key, "none"
		}
		value[key], changed, resized = drawEdit(t, value[key], path+"/"+key)
		return value, changed, resized
	case []any:
		if len(value) == 0 || action == "add" {
			return slices.Insert(value, rapid.IntRange(0, len(value)).Draw(t, "index"), plainValue(2).Draw(t, "value")), path + "/new", path
		}
		i := rapid.IntRange(0, len(value)-1).Draw(t, "index")
		switch action {
		case "remove":
			return slices.Delete(value, i, i+1), fmt.Sprintf("%s/%d", path, i), path
		case "move":
			value[0], value[i] = value[i], value[0]
			return value, path, path
		}
		value[i], changed, resized = drawEdit(t, value[i], fmt.Sprintf("%s/%d", path, i))
		return value, changed, resized
	}
	return plainValue(2).Draw(t, "value"), path, "none"
}

func seeded(t *testing.T, property func(*rapid.T)) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			_ = f.Value.Set(value)
		}
	}
	rapid.Check(t, property)
}

func mustRewrite(t *rapid.T, text string, value any) string {
	got, err := document.Rewrite(text, value)
	if err != nil {
		t.Fatalf("%v\n%s\nto %#v", err, text, value)
	}
	if diff := cmp.Diff(value, decoded(t, got)); diff != "" {
		t.Fatalf("%s\nbecame\n%s\n%s", text, got, diff)
	}
	return got
}

func TestARandomEditHoldsItsValueAndLeavesOtherLinesAsTheyAre(t *testing.T) {
	seeded(t, func(t *rapid.T) {
		text, lines := drawDocument(t)
		value, changed, resized := drawEdit(t, decoded(t, text), "")
		got := mustRewrite(t, text, value)

		newline := "\n"
		if strings.Contains(text, "\r\n") {
			newline = "\r\n"
		}
		bare := func(text string) string {
			return strings.TrimLeft(strings.NewReplacer(" {}", "", " []", "", ",", "").Replace(text), " -")
		}
		rest := strings.Split(strings.TrimPrefix(got, "\ufeff"), newline)
		for _, l := range lines {
			touched := slices.ContainsFunc(l.paths, func(path string) bool { return strings.HasPrefix(path+"/", changed+"/") })
			// Commas, brackets and the dash before a first key come and go with the entries beside them.
			inResized := slices.ContainsFunc(l.paths, func(path string) bool {
				child, inside := strings.CutPrefix(path+"/", resized+"/")
				return inside && strings.Count(child, "/") <= 1
			})
			same := func(other string) bool {
				return other == l.text || inResized && bare(other) == bare(l.text)
			}
			amongNeighbours := inResized && strings.ContainsAny(l.text, "[]{}")
			if touched || amongNeighbours || l.paths == nil {
				continue
			}
			at := slices.IndexFunc(rest, same)
			if at < 0 {
				t.Fatalf("a change of %s lost the line %q:\n%s\nbecame\n%s", changed, l.text, text, got)
			}
			rest = rest[at+1:]
		}
	})
}

func TestUndoingRandomEditsGivesTheOriginalBytes(t *testing.T) {
	seeded(t, func(t *rapid.T) {
		original, _ := drawDocument(t)
		value := decoded(t, original)
		for range rapid.IntRange(1, 4).Draw(t, "edits") {
			value, _, _ = drawEdit(t, runtime.DeepCopyJSONValue(value), "")
		}
		text := mustRewrite(t, original, value)
		if got, err := document.Revert(text, decoded(t, original), original); err != nil || got != original {
			t.Fatalf("%s\nbecame\n%s\nand then\n%s\n%v", original, text, got, err)
		}
	})
}

func TestUndoingARandomEditKeepsWhatOthersWroteAndBringsBackEverySpellingAndComment(t *testing.T) {
	seeded(t, func(t *rapid.T) {
		original, _ := drawDocument(t)
		value, _, _ := drawEdit(t, runtime.DeepCopyJSONValue(decoded(t, original)), "")
		theirs := "# theirs\n"
		if document.IsJSON(original) {
			theirs = "\t\n"
		}
		text := mustRewrite(t, original, value) + theirs
		got, err := document.Revert(text, decoded(t, original), original)
		if err != nil || !strings.HasSuffix(got, theirs) || !document.Equivalent(got, original+theirs) {
			t.Fatalf("%s\nbecame\n%s\nand then\n%s\n%v", original, text, got, err)
		}
	})
}

func TestUndoGivesTheValueEvenIfOthersHaveRewrittenTheWholeText(t *testing.T) {
	seeded(t, func(t *rapid.T) {
		original, _ := drawDocument(t)
		text, _ := drawDocument(t)
		got, err := document.Revert(text, decoded(t, original), original)
		if err != nil || !cmp.Equal(decoded(t, got), decoded(t, original)) {
			t.Fatalf("%s\nundone to\n%s\ngave\n%s\n%v", text, original, got, err)
		}
	})
}
