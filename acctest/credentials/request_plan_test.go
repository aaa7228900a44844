package credentials_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

func TestAPlanWarnsOfASigningRequestWhoseNameIsTaken(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name := sandbox.Name("taken")
		request := base64.StdEncoding.EncodeToString([]byte(sandbox.SigningRequest(t, "other")))
		local.Apply(t, fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {name: %s},
spec: {request: %s, signerName: example.com/signer, usages: [client auth]}}`, certificates, requestKind, name, request))
		w.Var("request", sandbox.SigningRequest(t, "first"))
		w.Config(harness.Provider("lab", local) + ours(strings.Replace(requests, `generate_name = "NAME-"`, `name = "NAME"`, 1), name))
		w.Plan().ExpectWarning("has another CertificateSigningRequest " + name)
	})
}
