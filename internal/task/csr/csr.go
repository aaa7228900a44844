// Package csr has a cluster sign a certificate, through a CertificateSigningRequest that lasts only as long as that takes.
package csr

import (
	"context"
	"crypto/sha256"
	"fmt"
	"reflect"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/run"
)

const (
	// DefaultTimeout allows for an approval by a person.
	DefaultTimeout = 5 * time.Minute

	// digestAnnotation holds a digest of the spec, by which a second attempt recognises the request of the first.
	digestAnnotation = "farrier.io/request"
	// ownerAnnotation holds the owner id of the attempt that made the request.
	ownerAnnotation = "farrier.io/request-owner"
	suffixLength    = 8
	// cleanUpTimeout is separate from the caller's timeout, which may have run out.
	cleanUpTimeout = 30 * time.Second
)

func Ref(name string) kube.Ref {
	return kube.Ref{APIVersion: "certificates.k8s.io/v1", Kind: "CertificateSigningRequest", Name: name}
}

// Result is a signed request.
type Result struct {
	Object *unstructured.Unstructured
	// LeftBehind says why the request could not be deleted. Kubernetes then deletes it within a day.
	LeftBehind error
}

// Sign creates a request from its metadata and spec, approves it if asked to, waits for the certificate and deletes the
// request again, whatever came of it.
//
// An equal request that is there already, of a killed run or of another state, gives the same certificate, so Sign
// shares it. It leaves that one in place for as long as it is unanswered, since its owner may be waiting too.
func Sign(ctx context.Context, client *kube.Client, content map[string]any, approve bool) (result Result, err error) {
	ownerID := run.NewOwnerID()
	made, err := create(ctx, client, content, ownerID)
	if err != nil {
		return result, err
	}
	ref := kube.RefOf(made)
	waitingFor := "an answer"
	result.Object, err = client.Await(ctx, ref, func(live *unstructured.Unstructured) (done bool, err error) {
		if live == nil || live.GetUID() != made.GetUID() {
			return false, failure.New(failure.Refused, "cluster %q: %s was deleted before it was signed", client.Name(), ref)
		}
		waitingFor, err = advance(ctx, client, live, approve)
		return waitingFor == "", err
	})
	answered := waitingFor == ""
	if err != nil && ctx.Err() != nil && !answered {
		err = fmt.Errorf("%w; it was waiting for %s", err, waitingFor)
	}

	owner := made.GetAnnotations()[ownerAnnotation]
	if !answered && owner != ownerID && !run.Resumes(owner) {
		return result, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
	defer cancel()
	_, deleteErr := client.Delete(ctx, ref, kube.OnlyUID(made.GetUID()))
	if !apierrors.IsConflict(deleteErr) {
		result.LeftBehind = failure.Unless(deleteErr, failure.Gone)
	}
	return result, err
}

// Plan warns of a request whose name Sign would find taken. One that cannot be read is for Sign to judge.
func Plan(ctx context.Context, client *kube.Client, content map[string]any) []run.Warning {
	request := newRequest(content, "")
	live, err := client.GetCached(ctx, kube.RefOf(request))
	if err != nil || isRepeat(live, request) {
		return nil
	}
	return []run.Warning{{Summary: "Signing request already exists", Detail: fmt.Sprintf("Apply will fail: %s.", taken(client, request))}}
}

func taken(client *kube.Client, request *unstructured.Unstructured) error {
	return failure.New(failure.Refused, "cluster %q has another %s already; choose another name, or delete that one", client.Name(), kube.RefOf(request))
}

func newRequest(content map[string]any, ownerID string) *unstructured.Unstructured {
	request := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(content)}
	request.SetAPIVersion(Ref("").APIVersion)
	request.SetKind(Ref("").Kind)
	digest := record.Fingerprint(content["spec"])
	request.SetAnnotations(labels.Merge(request.GetAnnotations(), labels.Set{digestAnnotation: digest, ownerAnnotation: ownerID}))
	if request.GetName() == "" {
		// A random suffix would hide the request from the next attempt.
		request.SetName(request.GetGenerateName() + fmt.Sprintf("%x", sha256.Sum256([]byte(digest)))[:suffixLength])
	}
	return request
}

func create(ctx context.Context, client *kube.Client, content map[string]any, ownerID string) (*unstructured.Unstructured, error) {
	request := newRequest(content, ownerID)
	made, err := client.Create(ctx, request, kube.WriteOptions{})
	if !apierrors.IsAlreadyExists(err) {
		return made, err
	}
	made, err = client.Get(ctx, kube.RefOf(request))
	if err == nil && !isRepeat(made, request) {
		return nil, taken(client, request)
	}
	return made, err
}

// isRepeat reports whether live is request, as an earlier attempt made it. Anybody can copy the digest, and what passes
// here is approved, so all that goes into a certificate must be the same too.
func isRepeat(live, request *unstructured.Unstructured) bool {
	theirs, _ := live.Object["spec"].(map[string]any)
	ours, _ := request.Object["spec"].(map[string]any)
	for _, name := range []string{"request", "signerName", "usages", "expirationSeconds"} {
		if !reflect.DeepEqual(theirs[name], ours[name]) {
			return false
		}
	}
	return live.GetAnnotations()[digestAnnotation] == request.GetAnnotations()[digestAnnotation]
}

// advance approves the request if it is asked to, and says what the request is still waiting for. That is nothing
// once it is signed, denied or has failed.
func advance(ctx context.Context, client *kube.Client, live *unstructured.Unstructured, approve bool) (waitingFor string, err error) {
	var request certificatesv1.CertificateSigningRequest
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &request); err != nil {
		return "an answer", fmt.Errorf("cluster %q: reading %s: %w", client.Name(), kube.RefOf(live), err)
	}
	approved := false
	for _, condition := range request.Status.Conditions {
		if condition.Type == certificatesv1.CertificateDenied || condition.Type == certificatesv1.CertificateFailed {
			return "", failure.New(failure.Refused, "cluster %q: %s is %s (%s): %s", client.Name(), kube.RefOf(live), condition.Type, condition.Reason, condition.Message)
		}
		approved = approved || condition.Type == certificatesv1.CertificateApproved
	}
	switch {
	case len(request.Status.Certificate) > 0:
		return "", nil
	case approved:
		return "the signer " + request.Spec.SignerName + ", which may not run in this cluster", nil
	case !approve:
		return "approval, as by kubectl certificate approve " + live.GetName(), nil
	}
	return "its approval to be seen", addApproval(ctx, client, live)
}

func addApproval(ctx context.Context, client *kube.Client, live *unstructured.Unstructured) error {
	approved := live.DeepCopy()
	conditions, _, _ := unstructured.NestedSlice(live.Object, "status", "conditions")
	conditions = append(conditions, map[string]any{
		"type": string(certificatesv1.CertificateApproved), "status": string(corev1.ConditionTrue),
		"reason": "TerraformAutoApprove", "message": "Approved by Farrier, as auto_approve says.",
	})
	if err := unstructured.SetNestedSlice(approved.Object, conditions, "status", "conditions"); err != nil {
		return err
	}
	_, err := client.Update(ctx, approved, kube.WriteOptions{Subresource: "approval"})
	switch {
	case apierrors.IsConflict(err):
		return nil // The wait brings the newer state.
	case failure.Is(err, failure.Forbidden):
		return fmt.Errorf("%w; approval needs update on certificatesigningrequests/approval and approve on the signer, or set auto_approve = false", err)
	}
	return err
}
