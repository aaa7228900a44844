package objectpath

// Named reports whether every entry of list is a map with a name of its own.
func Named(list []any) bool {
	seen := make(map[string]bool, len(list))
	for _, entry := range list {
		fields, _ := entry.(map[string]any)
		name, ok := fields["name"].(string)
		if !ok || seen[name] {
			return false
		}
		seen[name] = true
	}
	return true
}
