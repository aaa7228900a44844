package object

import (
	"maps"
	"slices"
	"strings"

	"terraform-provider-farrier/internal/engine/redact"
)

// UsersKeys gives the labels or annotations of an object in Rancher's own cluster, without those that Rancher, kubectl or
// Farrier has added.
func UsersKeys(entries map[string]string) map[string]string {
	entries = maps.Clone(entries)
	maps.DeleteFunc(entries, func(key, _ string) bool {
		domain, _, _ := strings.Cut(key, "/")
		isReserved := strings.HasSuffix(domain, ".cattle.io") || slices.Contains([]string{"cattle.io", "rancher.io", "farrier.io"}, domain)
		return isReserved || key == "ownerBindingsCreated" || redact.IsCopy(key)
	})
	return entries
}
