package standin

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	creatorAnnotation   = "field.cattle.io/creatorId"
	noCreatorAnnotation = "field.cattle.io/no-creator-rbac"

	webhookPath = "/webhook/clusters"
)

// registerWebhook has the local API server ask this server about each new provisioning cluster.
func (r *Rancher) registerWebhook(ctx context.Context) error {
	const name = "rancher.cattle.io"
	local := r.world.local
	configurations := resource{Group: "admissionregistration.k8s.io", Version: "v1", Resource: "mutatingwebhookconfigurations"}
	if err := local.delete(ctx, configurations, "", name); err != nil {
		return err
	}
	_, err := local.create(ctx, configurations, "MutatingWebhookConfiguration", object{
		"metadata": object{"name": name},
		"webhooks": []any{r.specWebhook(), object{
			"name": name + ".clusters.provisioning.cattle.io", "admissionReviewVersions": []any{"v1"}, "sideEffects": "None", "timeoutSeconds": 30,
			"clientConfig": object{"url": r.URL + webhookPath, "caBundle": base64.StdEncoding.EncodeToString([]byte(r.CACert))},
			"rules": []any{object{
				"operations": []any{"CREATE"}, "apiGroups": []any{provisioningClusters.Group}, "apiVersions": []any{"v1"}, "resources": []any{"clusters"},
			}},
		}},
	})
	if err != nil {
		return fmt.Errorf("registering the webhook: %w", err)
	}
	probe := &unstructured.Unstructured{Object: object{"metadata": object{"name": "probe"}}}
	probe.SetGroupVersionKind(provisioningClusters.GroupVersion().WithKind("Cluster"))
	return wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		_, err := local.in(provisioningClusters, "fleet-default").Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return apierrors.IsInvalid(err), nil
	})
}

// admitCluster plays both halves of Rancher's webhook. The one that names the creator does nothing in a dry run, and the
// one that checks the creator does not know that.
func admitCluster(w http.ResponseWriter, req *http.Request) {
	var review struct {
		Request struct {
			UID      string
			DryRun   bool
			UserInfo struct{ Username string }
			Object   metav1.PartialObjectMetadata
		}
	}
	if err := json.NewDecoder(req.Body).Decode(&review); err != nil {
		replyStatus(w, apierrors.NewBadRequest(err.Error()))
		return
	}
	asked, annotations := review.Request, map[string]string{}
	maps.Copy(annotations, asked.Object.Annotations)
	response := object{"uid": asked.UID, "allowed": true}
	switch _, declined := annotations[noCreatorAnnotation]; {
	case declined:
	case !asked.DryRun:
		annotations[creatorAnnotation] = asked.UserInfo.Username
		patch, _ := json.Marshal([]object{{"op": "add", "path": "/metadata/annotations", "value": annotations}}) // strings always encode
		response["patchType"], response["patch"] = "JSONPatch", patch
	case annotations[creatorAnnotation] != asked.UserInfo.Username:
		response["allowed"] = false
		response["status"] = object{"code": http.StatusUnprocessableEntity, "reason": "Invalid", "message": "creatorID annotation does not match user"}
	}
	reply(w, http.StatusOK, object{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})
}
