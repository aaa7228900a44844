package kinds

import (
	"fmt"
	"sync"

	authenticationv1 "k8s.io/api/authentication/v1"
	certificatesv1 "k8s.io/api/certificates/v1"

	"terraform-provider-farrier/internal/typed/schema"
)

// AutoApprove names the argument of a SigningRequest that has the provider approve it.
const AutoApprove = "auto_approve"

// TokenRequest gives the tree of a request for a service account's token. It is no Kind, since no object stays behind.
// The ephemeral resource derives its tree from this one.
var TokenRequest = sync.OnceValue(func() *schema.Field {
	id := result("id", "`NAMESPACE/NAME` of the service account.", func(reply map[string]any) any {
		return fmt.Sprintf("%s/%s", schema.Get(reply, "metadata", "namespace"), schema.Get(reply, "metadata", "name"))
	})
	token := result("token", "The token. It cannot be revoked, and ends with its time or its bound object.", valueAt("status", "token"))
	expiry := result("expiration_timestamp", "When the token expires, in RFC 3339.", valueAt("status", "expirationTimestamp"))
	return Reflect[authenticationv1.TokenRequest]().
		With("", schema.Only("spec"), schema.Adding(Metadata(false), id, token, expiry)).
		With("token", schema.Sensitive).
		With("metadata", schema.Described("The service account.")).
		With("spec", schema.Optional, schema.Immutable, schema.Only("audiences", "bound_object_ref", "expiration_seconds"), schema.Described("What the token is good for.")).
		With("spec.audiences", schema.OptionalComputed, schema.Described("Who the token is for. Defaults to the API server.")).
		With("spec.expiration_seconds", schema.OptionalComputed, schema.Described("How long it lasts: 600 or more. Defaults to an hour.")).
		With("spec.bound_object_ref", schema.Described("An object with which the token ends.")).
		With("spec.bound_object_ref.api_version", schema.Described("Its API version.")).
		With("spec.bound_object_ref.kind", schema.Described("`Pod`, `Secret` or `Node`.")).
		With("spec.bound_object_ref.name", schema.Described("Its name.")).
		With("spec.bound_object_ref.uid", schema.Described("Its uid."))
})

// SigningRequest gives the tree of a CertificateSigningRequest, as TokenRequest does.
var SigningRequest = sync.OnceValue(func() *schema.Field {
	approve := boolArgument(AutoApprove, true, "Approve the request, rather than wait for somebody else to.")
	id := result("id", "The request's name.", valueAt("metadata", "name"))
	certificate := result("certificate", "The signed certificate, in PEM. It cannot be revoked, so keep `expiration_seconds` short.",
		func(reply map[string]any) any { return Certificate(reply) })
	return Reflect[certificatesv1.CertificateSigningRequest]().
		With("", schema.Only("spec"), schema.Adding(Metadata(true), approve, id, certificate)).
		With("spec", schema.Required, schema.Immutable, schema.Only("expiration_seconds", "request", "signer_name", "usages"), schema.Described("What to sign.")).
		With("spec.expiration_seconds", schema.Described("How long the certificate should last: 600 or more.")).
		With("spec.request", schema.Required, schema.Text, schema.Described("The PKCS#10 request, in PEM.")).
		With("spec.usages", schema.Set, schema.Described("The key usages, such as `client auth`. Kubernetes wants at least one.")).
		// State that is moved from the beta API may have no signer.
		With("spec.signer_name", schema.Optional, schema.Described("The signer, such as `kubernetes.io/kube-apiserver-client`. Kubernetes wants one."))
})

// result is a Computed attribute that is read from the server's reply.
func result(name, description string, from func(reply map[string]any) any) *schema.Field {
	return &schema.Field{Name: name, Mode: schema.Computed, Description: description, From: from}
}

func valueAt(path ...string) func(map[string]any) any {
	return func(object map[string]any) any { return schema.Get(object, path...) }
}

// Certificate gives the PEM of a signed request, or the empty string.
func Certificate(request map[string]any) string {
	encoded, _ := schema.Get(request, "status", "certificate").(string)
	return decodeBase64(encoded)
}
