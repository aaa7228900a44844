package kube_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/client/kube"
)

func TestAWarningAboutASecretQuotesNoKeyOfAnyWriter(t *testing.T) {
	ref := kube.Core("Secret", cluster.Namespace(t), "s")
	cluster.Apply(t, fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: %s}, stringData: {theirs: neighbour}}`, ref.Namespace))
	client := behind(t, func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodGet {
			w.Header().Add("Warning", `110 - "from a cache"`)
			w.Header().Add("Warning", fmt.Sprintf(`299 - "weak: hunter2, %s"`, base64.StdEncoding.EncodeToString([]byte("neighbour"))))
		}
		return false
	})
	var warnings kube.Warnings
	ctx := warnings.Collect(t.Context())

	_, err := client.Patch(ctx, ref, types.MergePatchType, []byte(`{"stringData": {"ours": "hunter2"}}`), kube.WriteOptions{})
	must(t, err)
	_, err = client.Delete(ctx, ref, metav1.DeleteOptions{})
	must(t, err)
	want := kube.Warning{Cluster: client.Key(), ClusterName: "lab", About: ref.String(), PerObject: true, Text: "weak: (hidden), (hidden)"}
	if got := warnings.All(); len(got) != 1 || got[0] != want {
		t.Errorf("got %+v", got)
	}
}
