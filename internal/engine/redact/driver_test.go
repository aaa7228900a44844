package redact_test

import (
	"strings"
	"testing"

	"terraform-provider-farrier/internal/engine/redact"
)

func TestADriversFieldsAreSecretByTheirNames(t *testing.T) {
	for want, names := range map[bool]string{
		true:  "userData userdata customData cloudConfig cloudinit sshPassword rootPass secretKey accessToken sshKeyContents kubeconfigContent",
		false: "cpuCount sshUser keyPairName keypairName diskInfo networkInfo region",
	} {
		for name := range strings.FieldsSeq(names) {
			if redact.IsSecretDriverField(name) != want {
				t.Errorf("%s: want %t", name, want)
			}
		}
	}
}
