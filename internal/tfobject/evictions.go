package tfobject

import (
	"fmt"
	"strings"

	"terraform-provider-farrier/internal/engine/apply"
)

// WarnOfEvictions names the fields of other managers that an update will remove, which its diff does not show.
func (s *Step) WarnOfEvictions(verdict apply.Verdict) {
	if len(verdict.Evicted) == 0 || verdict.Replace {
		return
	}
	s.Diagnostics.AddWarning("Fields of other managers will be removed",
		fmt.Sprintf("The update of %s removes what others have set in these places, because it is inside something that the "+
			"configuration drops, or cannot stand beside a configured field: %s.", s.Stored.Ref, strings.Join(verdict.Evicted, "; ")))
}
