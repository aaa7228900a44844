package kubeadm

import (
	"encoding/base64"
	"strings"
	"testing"

	"terraform-provider-farrier/internal/client/kube"
)

func FuzzARecordIsReadOrRefusedWithoutBeingQuoted(f *testing.F) {
	token := Token{ID: "abcdef", Secret: "0123456789abcdef"}
	written := `"written": {"token-secret": "` + token.Secret + `"}}`
	for _, seed := range []string{`{"version": 1, ` + written, `{"version": 2, ` + written, `{"version": "1", ` + written, `{"written": []}`, "null", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		secret := secretRef(token.ID).Object()
		secret.Object["data"] = map[string]any{recordKey: base64.StdEncoding.EncodeToString([]byte(text))}
		s, err := readSecret(&kube.Client{}, secret)
		if err != nil && (strings.Contains(err.Error(), token.Secret) || s.written != nil) {
			t.Errorf("%q gave %v and %v", text, s.written, err)
		}
		// This Secret has lost its token, whatever its record says.
		if err == nil && (s.written == nil || s.written[secretKey] != "") && len(s.changed()) == 0 {
			t.Errorf("%q shows no drift", text)
		}
	})
}
