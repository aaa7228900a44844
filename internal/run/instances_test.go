package run_test

import (
	"slices"
	"testing"

	"terraform-provider-farrier/internal/run"
)

func TestAWarningAboutAnInstanceThatStaysIsShownOnceInWhicheverOrderTheyArePlanned(t *testing.T) {
	warning := run.Warning{Summary: "In the way"}
	for position := range 3 {
		owner := run.NewOwnerID()
		var shown []run.Warning
		steps := slices.Insert([]func(){
			func() { run.NoteLoaded(owner) },
			func() { shown = append(shown, run.NoteStays(owner)...) },
		}, position, func() { shown = append(shown, run.UnlessLeaves(owner, warning)...) })
		for _, step := range steps {
			step()
		}
		if !slices.Equal(shown, []run.Warning{warning}) {
			t.Errorf("as step %d it gives %v", position+1, shown)
		}
	}
}
