package path_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	objectpath "terraform-provider-farrier/internal/engine/path"
)

var (
	someID  = rapid.Map(rapid.Int64Range(0, 40), func(id int64) any { return id })
	someRow = rapid.Custom(func(t *rapid.T) any {
		return map[string]any{"id": someID.Draw(t, "id"), "protocol": rapid.SampledFrom([]any{nil, "TCP", "UDP"}).Draw(t, "protocol")}
	})
	// someRows are about as long as a list that gets hashed, and repeat ids.
	someRows = rapid.SliceOfN(someRow, 28, 40)

	somePath = rapid.Custom(func(t *rapid.T) objectpath.Path {
		row := someRow.Draw(t, "row")
		step := rapid.SampledFrom([]objectpath.Step{
			{Kind: objectpath.KeyStep, Key: objectpath.KeyOf(row, []string{"id"})},
			{Kind: objectpath.KeyStep, Key: objectpath.KeyOf(row, []string{"id", "protocol"})},
			{Kind: objectpath.EntryStep, Entry: row},
		}).Draw(t, "step")
		step.Skip = rapid.IntRange(0, 1).Draw(t, "skip")
		list := objectpath.Fields("spec", rapid.SampledFrom([]string{"a", "b"}).Draw(t, "list"))
		entry := list.Then(step)
		return rapid.SampledFrom([]objectpath.Path{entry, entry, entry.Field("id"), entry.Field("value"), entry.Field("id").Field("inner"), list}).Draw(t, "path")
	})
)

func TestAnEditorAndAReaderOfLongListsDoWhatAPathDoes(t *testing.T) {
	check(t, func(t *rapid.T) {
		want := map[string]any{"spec": map[string]any{"a": someRows.Draw(t, "a"), "b": someRows.Draw(t, "b")}}
		first := runtime.DeepCopyJSON(want)
		editor, reader := objectpath.NewEditor(runtime.DeepCopyJSON(want)), objectpath.NewReader(first)
		for _, path := range rapid.SliceOfN(somePath, 20, 40).Draw(t, "paths") {
			read, _ := reader.Get(path)
			if value, _ := path.Get(first); !cmp.Equal(read, value) {
				t.Fatalf("the reader finds %v at %s, not %v", read, path, value)
			}
			var gotErr, wantErr error
			if value := rapid.OneOf(someID, someRow, rapid.Just[any](nil)).Draw(t, "value"); value == nil {
				gotErr, wantErr = editor.Remove(path), path.Remove(want)
			} else if len(path) > 2 {
				gotErr, wantErr = editor.Set(path, runtime.DeepCopyJSONValue(value)), path.Set(want, value)
			}
			if (gotErr == nil) != (wantErr == nil) {
				t.Fatalf("at %s the editor gives the error %v, not %v", path, gotErr, wantErr)
			}
		}
		if diff := cmp.Diff(want, editor.Object()); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestAnIndexFindsWhatASearchDoes(t *testing.T) {
	check(t, func(t *rapid.T) {
		paths := rapid.SliceOfN(somePath, 1, 60).Draw(t, "paths")
		var index objectpath.Index[int]
		for i, path := range paths {
			index.Add(path, i)
		}
		search := func(matches func(objectpath.Path) bool) (found []int) {
			for i, path := range paths {
				if matches(path) {
					found = append(found, i)
				}
			}
			return found
		}
		for _, path := range paths {
			got := [][]int{index.At(path), index.Within(path), slices.Sorted(slices.Values(index.Around(path)))}
			want := [][]int{search(path.Equal), search(path.Contains), search(func(other objectpath.Path) bool { return other.Contains(path) })}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Fatalf("at, within and around %s: %s", path, diff)
			}
		}
	})
}
