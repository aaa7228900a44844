package access

import (
	"strings"
	"unicode"

	"terraform-provider-farrier/internal/run"
)

// leasedToken is the run's key for a Rancher token that it has made, and will revoke.
type leasedToken string

// HasLeasedToken reports whether a text, such as a kubeconfig, has a token that ends with this run.
func HasLeasedToken(current *run.Run, text string) bool {
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"',{}`, r) }
	for word := range strings.FieldsFuncSeq(text, isSeparator) {
		if current.Counted(leasedToken(word)) {
			return true
		}
	}
	return false
}
