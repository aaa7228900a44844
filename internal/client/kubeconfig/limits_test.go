package kubeconfig_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-farrier/internal/client/kubeconfig"
)

func TestAKubeconfigPastALimitIsRefusedAsTextAndAsAFile(t *testing.T) {
	for want, text := range map[string]string{
		// client-go's parser counts aliases, and not their size.
		"aliases expand":     "a: &a " + strings.Repeat("a", 1<<20) + "\nb: [" + strings.Repeat("*a,", 20) + "]",
		"nest more than 200": "a: " + strings.Repeat("[", 300) + strings.Repeat("]", 300),
		"limit is 16 MiB":    strings.Repeat("#", 17<<20),
	} {
		path := filepath.Join(t.TempDir(), "config")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, asText := kubeconfig.Parse(text)
		_, asFile := kubeconfig.Load([]string{path})
		for _, err := range []error{asText, asFile} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got the error %v, want one with %q", err, want)
			}
		}
	}
}
