package request

import (
	"context"
	"fmt"
	"sync"

	certificatesv1 "k8s.io/api/certificates/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/task/csr"
	"terraform-provider-farrier/internal/tf/lifecycle"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/typed/kinds"
	"terraform-provider-farrier/internal/typed/schema"
)

const autoApprove = "auto_approve"

// certificate adds import, for a request that somebody else made.
type certificate struct{ *resource }

func signingRequest() certificate {
	return certificate{&resource{
		description: "Has the cluster sign a certificate once. The CertificateSigningRequest is deleted as soon as it is answered.",
		names:       []string{"certificate_signing_request_v1", "certificate_signing_request"},
		tree:        sync.OnceValue(certificateArguments), timeout: csr.DefaultTimeout, generates: true, issue: issueCertificate,
	}}
}

func certificateArguments() *schema.Field {
	return kinds.Reflect[certificatesv1.CertificateSigningRequest]().
		With("", schema.Only("spec"), schema.Adding(kinds.Metadata(true),
			&schema.Field{Name: autoApprove, Type: schema.Bool, Default: true, Description: "Approve the request, rather than wait for somebody else to."},
			result("id", "The request's name.", func(reply map[string]any) any { return schema.Get(reply, "metadata", "name") }),
			result("certificate", "The signed certificate, in PEM.", func(reply map[string]any) any { return csr.Certificate(reply) }),
		)).
		With("spec", schema.Required, schema.Immutable, schema.Only("expiration_seconds", "request", "signer_name", "usages"), schema.Described("What to sign.")).
		With("spec.request", schema.Required, schema.Text, schema.Described("The PKCS#10 request, in PEM.")).
		With("spec.usages", schema.Set, schema.Described("The key usages, such as `client auth`. Kubernetes wants at least one.")).
		// State that is moved from the beta API may have no signer.
		With("spec.signer_name", schema.Optional, schema.Described("The signer, such as `kubernetes.io/kube-apiserver-client`. Kubernetes wants one."))
}

func issueCertificate(ctx context.Context, call *server.Call, client *kube.Client, content map[string]any) (map[string]any, error) {
	signed, err := csr.Sign(ctx, client, content, call.Planned.Bool(autoApprove))
	if err == nil && signed.LeftBehind != nil && !apierrors.IsForbidden(signed.LeftBehind) {
		// After a success nothing would come back for the request, and it would be in the way of the next of its name.
		return nil, fmt.Errorf("%w; the request is signed, and the next apply takes its certificate and deletes it", signed.LeftBehind)
	}
	if signed.LeftBehind != nil {
		call.Diagnostics.AddWarning("Signing request left behind", signed.LeftBehind.Error())
	}
	if err != nil {
		return nil, err
	}
	return signed.Object.Object, nil
}

// Import leaves the request in the cluster.
func (c certificate) Import(ctx context.Context, id string, call *server.Call) {
	clusterName, name, err := lifecycle.SplitImportID(id, "NAME")
	if err != nil {
		lifecycle.Report(&call.Diagnostics, "Invalid import id", err)
		return
	}
	lifecycle.Visit(ctx, call.Run, clusterName, &call.Diagnostics, func(ctx context.Context, on *cluster.Cluster) error {
		live, err := on.Get(ctx, csr.Ref(name))
		if err != nil {
			return err
		}
		if csr.Certificate(live.Object) == "" {
			return failure.New(failure.Refused, "cluster %q has not signed %s; approve it, and import it once it has a certificate", on.Name(), csr.Ref(name))
		}
		live.SetAnnotations(nil) // kubectl's copy of the request is no argument.
		tfschema.Write(c.tree(), c.tree().NormalizeInherited(c.tree().Decode(live.Object)), call.State)
		call.State.SetString(lifecycle.Name, clusterName)
		return nil
	}, nil)
}
