package kube_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
)

func TestARefusalNamesTheFieldAndQuotesNoContentOfASecret(t *testing.T) {
	namespace := cluster.Namespace(t)
	cluster.Apply(t, fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: %s}, stringData: {theirs: neighbour4711}}`, namespace))
	client := connect(t, cluster.Config())
	head := `"apiVersion":"v1","kind":"Secret",`

	for _, refused := range []struct {
		kind         types.PatchType
		patch, names string
	}{
		{types.MergePatchType, `{"dta":{"a":"ours4711"}}`, "dta"},
		{types.MergePatchType, `{"data":{"a":"ours4711!"}}`, "base64"},
		{types.MergePatchType, `{"data":{"a":4711}}`, "data"},
		{types.MergePatchType, `{"metadata":{"labels":{"a":"ours4711!"}},"stringData":{"a":"ours4711!"}}`, "metadata.labels"},
		{types.JSONPatchType, `[{"op":"add","path":"/dta","value":"ours4711"}]`, "dta"},
		{types.StrategicMergePatchType, `{"dta":{"a":"ours4711"}}`, "dta"},
		{types.StrategicMergePatchType, `{"metadata":{"ownerReferences":[{"name":"ours4711"}]}}`, "uid"},
		{types.ApplyPatchType, `{` + head + `"metadata":{"name":"s"},"dta":{"a":"ours4711"}}`, "dta"},
		{types.ApplyPatchType, `{` + head + `"metadata":{"name":"s"},"immutable":"ours4711"}`, "immutable"},
		{types.ApplyPatchType, `{` + head + `"metadata":{"name":"s"},"data":["ours4711"]}`, "data"},
		{types.ApplyPatchType, `{` + head + `"metadata":{"name":"s","finalizers":["a.io/ours4711","a.io/ours4711"]},"stringData":{"a":"ours4711"}}`, "finalizers"},
	} {
		_, err := client.Patch(t.Context(), kube.Core("Secret", namespace, "s"), refused.kind, []byte(refused.patch), kube.WriteOptions{})
		if !failure.Is(err, failure.Refused) || failure.Of(err).Transient && refused.kind != types.StrategicMergePatchType {
			t.Errorf("%s: %v", refused.patch, err)
			continue
		}
		said := strings.ReplaceAll(fmt.Sprint(err, kube.Causes(err)), namespace, "")
		if !strings.Contains(said, refused.names) || strings.Contains(said, "4711") ||
			strings.Contains(said, base64.StdEncoding.EncodeToString([]byte("neighbour4711"))) {
			t.Errorf("%s: %s", refused.patch, said)
		}
	}
}

func TestARefusalQuotesNoCharacterOfASecretThatDoesNotParse(t *testing.T) {
	client, namespace := connect(t, cluster.Config()), cluster.Namespace(t)
	for _, value := range []string{"Quiet", "trap", "'", "{}\x01"} {
		secret := kube.Core("Secret", namespace, "registry").Object()
		secret.Object["type"], secret.Object["stringData"] = "kubernetes.io/dockerconfigjson", map[string]any{".dockerconfigjson": value}
		_, err := client.Create(t.Context(), secret, kube.WriteOptions{})
		if expectFailure(t, err, failure.Refused, "invalid character (hidden)"); strings.ContainsAny(fmt.Sprint(err, kube.Causes(err)), "'") {
			t.Errorf("%q: %v", value, err)
		}
	}
}

func TestARulesOwnMessageDoesNotQuoteAHiddenValue(t *testing.T) {
	cluster.Apply(t, `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: tattlers.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {plural: tattlers, kind: Tattler}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          word:
            type: string
            maxLength: 30
            x-kubernetes-validations: [{rule: "self == 'ok'", messageExpression: "'cannot take ' + self"}]
`)
	object := kube.Ref{APIVersion: "example.com/v1", Kind: "Tattler", Name: "a"}.Object()
	object.Object["word"] = "hunter2"
	_, err := connect(t, cluster.Config()).Create(t.Context(), object, kube.WriteOptions{Sensitive: []string{"hunter2"}})
	expectFailure(t, err, failure.Refused, "word", "cannot take (hidden)")
}
