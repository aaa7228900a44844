package record

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
)

// Fingerprint is a short, unsalted digest of a plain value. It must not be given a secret.
func Fingerprint(value any) string { return digest("", value) }

func digest(salt string, value any) string {
	mac := hmac.New(sha256.New, []byte(salt))
	mac.Write(canonical(value))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:12])
}

// canonical is JSON with sorted keys. Encoding cannot fail, since everything here was decoded from JSON.
func canonical(value any) []byte {
	encoded, _ := json.Marshal(value)
	return encoded
}
