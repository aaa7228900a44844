package bundle

import (
	"encoding/base64"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"terraform-provider-farrier/internal/base/source"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/redact"
)

// drawSecretive gives an object whose shape comes from the seed, and whose secret values all come from the word.
func drawSecretive(seed uint64, isHidden bool, word string) map[string]any {
	random := rand.New(rand.NewPCG(seed, 0))
	key := func() string { return []string{"a", "b.c", "name", "schema", "data", "tls.crt"}[random.IntN(6)] }
	text := func() string { return strings.Repeat(word, []int{1, longestText}[random.IntN(2)]) }
	var tree func(depth int) any
	tree = func(depth int) any {
		switch random.IntN(min(depth, 4) + 1) {
		case 0:
			return text()
		case 1:
			return int64(len(word))
		case 2:
			return []any{tree(depth - 1), tree(depth - 1)}
		case 3:
			return []any{map[string]any{"name": "public", "value": tree(depth - 1)}}
		}
		// The name of a list's entry is shown as a key is.
		return map[string]any{key() + "1": tree(depth - 1), "schema": tree(depth - 1), "ports": []any{map[string]any{"port": int64(len(word))}}}
	}

	if isHidden {
		object := kube.Ref{APIVersion: "example.com/v1", Kind: "Widget", Name: "a"}.Object()
		object.SetLabels(map[string]string{key(): text()})
		object.SetAnnotations(map[string]string{key(): text()})
		object.Object["spec"] = tree(6)
		return object.Object
	}
	secret := kube.Core("Secret", "", "a").Object()
	secret.SetAnnotations(map[string]string{redact.LastApplied: text()})
	secret.Object["data"] = map[string]any{key(): base64.StdEncoding.EncodeToString([]byte(text()))}
	secret.Object["stringData"] = map[string]any{key(): text(), key(): text()}
	return secret.Object
}

// No value, encoding, digest or length of a secret can be in a summary that is the same whatever the secret is.
func TestASummaryShowsThatASecretChangesAndNothingOfItsValue(t *testing.T) {
	for seed := range uint64(200) {
		spec := Spec{Name: Name{"home", "app"}, Hidden: seed%2 == 0}
		leavesWith := func(word string) leaves {
			it, err := newItem(spec, source.Document{Object: drawSecretive(seed, spec.Hidden, word)}, nil)
			if err != nil {
				t.Fatal(err)
			}
			return leavesOf(it.manifest)
		}
		first, second := leavesWith("canary"), leavesWith("another")
		if !maps.Equal(first.fields(), second.fields()) {
			t.Fatalf("seed %d: the summary goes from %.80v to %.80v", seed, first.fields(), second.fields())
		}
		if changed := fmt.Sprint(second.fieldsAgainst(first, driftedValue)); !strings.Contains(changed, driftedValue) || strings.Contains(changed, "another") {
			t.Fatalf("seed %d: a change shows as %.500s", seed, changed)
		}
	}
}
