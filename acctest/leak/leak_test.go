package leak_test

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"testing"

	"pgregory.net/rapid"

	"terraform-provider-farrier/acctest/leak"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func found(content, secret string) bool {
	var evidence leak.Evidence
	evidence.Add("here", []byte(content))
	return len(evidence.Search(secret)) > 0
}

func TestASecretIsFoundUnderAnyLayersOfBase64AtAnyAlignment(t *testing.T) {
	encodings := rapid.SampledFrom([]*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding})
	filler := rapid.StringMatching(`[a-z0-9:"]{0,7}`)
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[A-Za-z0-9:.?~]{8,40}`).Draw(t, "secret")
		content := secret
		for range rapid.IntRange(0, 4).Draw(t, "layers") {
			content = filler.Draw(t, "before") + content + filler.Draw(t, "after")
			content = encodings.Draw(t, "encoding").EncodeToString([]byte(content))
		}
		if !found(filler.Draw(t, "before")+content, secret) {
			t.Fatalf("missed in %s", content)
		}
	})
}

func TestASecretIsFoundInDisguise(t *testing.T) {
	const secret = "first <line>\nsecond \"line\""
	digest := sha256.Sum256([]byte(secret))
	quoted, _ := json.Marshal(secret)
	twice, _ := json.Marshal(string(quoted))
	encoded := base64.StdEncoding.EncodeToString([]byte(secret))
	for name, content := range map[string]string{
		"JSON":             string(quoted),
		"JSON in JSON":     string(twice),
		"indented":         "    first <line>\r\n    second \"line\"",
		"hex":              hex.EncodeToString([]byte(secret)),
		"upper-case hex":   fmt.Sprintf("%X", secret),
		"digest":           hex.EncodeToString(digest[:]),
		"short digest":     hex.EncodeToString(digest[:8]),
		"base64 digest":    base64.StdEncoding.EncodeToString(digest[:]),
		"digest of base64": fmt.Sprintf("%x", sha256.Sum256([]byte(encoded))),
		"wrapped base64":   encoded[:13] + `\n` + encoded[13:],
	} {
		if !found(content, secret) {
			t.Errorf("missed as %s", name)
		}
		if found(content, "another secret") {
			t.Errorf("found another secret in %s", name)
		}
	}
}

func TestOnlyOtherProvidersEntriesAreDroppedFromALog(t *testing.T) {
	var evidence leak.Evidence
	evidence.AddLog("log", []byte(`2026-01-02T03:04:05.678Z [DEBUG] provider.terraform-provider-kubernetes_v3.1.0: their-secret
  | their-second-line
2026-01-02T03:04:05.679Z [TRACE] provider.terraform-provider-farrier: something:
  | our-second-line
`))
	findings := evidence.Search("their-secret", "their-second-line", "our-second-line")
	if len(findings) != 1 || findings[0].Secret != "our-second-line" {
		t.Errorf("findings = %v", findings)
	}
}
