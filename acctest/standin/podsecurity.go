package standin

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	specWebhookPath      = "/webhook/cluster-specs"
	authorizedAnnotation = "rke.cattle.io/object-authorized-for-clusters"

	podSecurityKey = "admission-config-psact"
)

// podSecurityTemplates are those that Rancher comes with.
var podSecurityTemplates = []string{"rancher-privileged", "rancher-restricted"}

// specWebhook is the entry of the webhook configuration for admitSpec. It is asked only about clusters that it may change.
func (r *Rancher) specWebhook() object {
	return object{
		"name": "rancher.cattle.io.specs.provisioning.cattle.io", "admissionReviewVersions": []any{"v1"}, "sideEffects": "NoneOnDryRun", "timeoutSeconds": 30,
		"clientConfig": object{"url": r.URL + specWebhookPath, "caBundle": base64.StdEncoding.EncodeToString([]byte(r.CACert))},
		"rules": []any{object{
			"operations": []any{"CREATE", "UPDATE"}, "apiGroups": []any{provisioningClusters.Group}, "apiVersions": []any{"v1"}, "resources": []any{"clusters"},
		}},
		"matchConditions": []any{object{"name": "provisioned", "expression": "has(object.spec) && has(object.spec.rkeConfig) && !has(object.metadata.deletionTimestamp)"}},
	}
}

// admitSpec keeps a pool's schema, and makes the spec agree with its pod security template. As in Rancher's webhook, the
// half that changes the spec skips a dry run, and the half that checks it does not.
func (r *Rancher) admitSpec(w http.ResponseWriter, req *http.Request) {
	var review struct {
		Request struct {
			UID               string
			DryRun            bool
			Object, OldObject *unstructured.Unstructured
		}
	}
	if err := json.NewDecoder(req.Body).Decode(&review); err != nil {
		replyStatus(w, apierrors.NewBadRequest(err.Error()))
		return
	}
	asked := review.Request
	cluster := asked.Object.DeepCopy()
	err := r.world.applyPodSecurity(req.Context(), cluster, asked.OldObject, asked.DryRun)
	if err == nil && asked.DryRun && digest(cluster.Object["spec"]) != digest(asked.Object.Object["spec"]) {
		err = errors.New("[provisioning cluster validator] machineSelectorFile for PSA does not match the cluster Spec")
	}
	response := object{"uid": asked.UID, "allowed": err == nil}
	if err != nil {
		response["status"] = object{"code": http.StatusBadRequest, "reason": "BadRequest", "message": err.Error()}
	} else if !asked.DryRun {
		keepDriverSchemas(cluster, asked.OldObject)
		patch, _ := json.Marshal([]object{{"op": "replace", "path": "/spec", "value": cluster.Object["spec"]}}) // plain values always encode
		response["patchType"], response["patch"] = "JSONPatch", patch
	}
	reply(w, http.StatusOK, object{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})
}

func keepDriverSchemas(cluster, old *unstructured.Unstructured) {
	if old == nil {
		return
	}
	for _, pool := range entries(cluster.Object, "spec", "rkeConfig", "machinePools") {
		for _, was := range entries(old.Object, "spec", "rkeConfig", "machinePools") {
			if was["name"] == pool["name"] && text(pool, "dynamicSchemaSpec") == "" && text(was, "dynamicSchemaSpec") != "" {
				pool["dynamicSchemaSpec"] = was["dynamicSchemaSpec"]
			}
		}
	}
}

// applyPodSecurity adds the template's Secret, file and argument to a cluster that has one, and otherwise removes them.
func (w *world) applyPodSecurity(ctx context.Context, cluster, old *unstructured.Unstructured, dryRun bool) error {
	const templateField = "defaultPodSecurityAdmissionConfigurationTemplateName"
	template := text(cluster.Object, "spec", templateField)
	if template != "" && !slices.Contains(podSecurityTemplates, template) {
		return fmt.Errorf("podsecurityadmissionconfigurationtemplates.management.cattle.io %q not found", template)
	}
	distribution := "rke2"
	if strings.Contains(text(cluster.Object, "spec", "kubernetesVersion"), "k3s") {
		distribution = "k3s"
	}
	secret, path := cluster.GetName()+"-admission-configuration-psact", "/etc/rancher/"+distribution+"/config/rancher-psact.yaml"
	content := "# " + template + "\n"
	config, _ := field(cluster.Object, "spec", "rkeConfig").(object)
	setPodSecurityFile(config, secret, path, content, template != "")
	setPodSecurityArgument(config, "admission-control-config-file="+path, template != "")

	before := ""
	if old != nil {
		before = text(old.Object, "spec", templateField)
	}
	if dryRun || template == before {
		return nil
	}
	if err := w.local.delete(ctx, secrets, cluster.GetNamespace(), secret); err != nil || template == "" {
		return err
	}
	_, err := w.local.ensure(ctx, secrets, "Secret", object{
		"metadata":   object{"namespace": cluster.GetNamespace(), "name": secret, "annotations": object{authorizedAnnotation: cluster.GetName()}},
		"stringData": object{podSecurityKey: content},
	})
	return err
}

func setPodSecurityFile(config object, secret, path, content string, isWanted bool) {
	files, _ := config["machineSelectorFiles"].([]any)
	kept := slices.DeleteFunc(slices.Clone(files), func(entry any) bool {
		fields, _ := entry.(object)
		return slices.ContainsFunc(entries(fields, "fileSources"), func(source object) bool { return text(source, "secret", "name") == secret })
	})
	if isWanted {
		hash := sha256.Sum256([]byte(content))
		item := object{"key": podSecurityKey, "path": path, "hash": base64.StdEncoding.EncodeToString(hash[:])}
		kept = append(kept, object{
			"machineLabelSelector": object{"matchLabels": object{"rke.cattle.io/control-plane-role": "true"}},
			"fileSources":          []any{object{"configMap": object{"name": ""}, "secret": object{"name": secret, "items": []any{item}}}},
		})
	}
	if len(kept) > 0 {
		config["machineSelectorFiles"] = kept
	} else if len(files) > 0 {
		delete(config, "machineSelectorFiles")
	}
}

func setPodSecurityArgument(config object, argument string, isWanted bool) {
	const key = "kube-apiserver-arg"
	global, _ := config["machineGlobalConfig"].(object)
	arguments, _ := global[key].([]any)
	if single, ok := global[key].(string); ok {
		arguments = []any{single}
	}
	if !isWanted {
		arguments = slices.DeleteFunc(arguments, func(other any) bool { return other == argument })
	} else if !slices.Contains(arguments, any(argument)) {
		arguments = append([]any{argument}, arguments...)
	}
	if len(arguments) == 0 {
		delete(global, key)
		return
	}
	if global == nil {
		global = object{}
	}
	global[key], config["machineGlobalConfig"] = arguments, global
}
