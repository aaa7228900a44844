package ranchersecret

import (
	"strings"
	"testing"
)

func FuzzASecretsImportIDSaysWhatItWasMadeOfOrIsRefused(f *testing.F) {
	for _, seed := range []string{"cluster=local,fleet-default/a", " fleet-default/a\r\n", "cluster=fleet-local/local, a/b", "cluster=,a/b", "a", "a/b/c", "a/b,c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		id, err := parseSecretID(text)
		if err != nil {
			return
		}
		named := strings.HasPrefix(strings.TrimSpace(text), "cluster="+id.cluster+",")
		if !named && id.cluster != "local" || id.namespace == "" || id.name == "" || !strings.HasSuffix(strings.TrimSpace(text), id.namespace+"/"+id.name) {
			t.Fatalf("%q gave %+v", text, id)
		}
	})
}
