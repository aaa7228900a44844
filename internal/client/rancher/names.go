package rancher

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// ShortenName fits a joined name into 63 characters, as Rancher and Harvester do with wrangler's SafeConcatName.
func ShortenName(name string) string {
	const limit = 63
	if len(name) <= limit {
		return name
	}
	kept := name[:57]
	if strings.ContainsAny(kept[56:], "-.") {
		kept = kept[:56]
	}
	return fmt.Sprintf("%s-%x", kept, sha256.Sum256([]byte(name)))[:limit]
}
