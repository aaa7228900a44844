package csr_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/task/csr"
)

var cluster *sandbox.Sandbox

func TestMain(m *testing.M) { sandbox.Main(m, sandbox.Options{}, &cluster) }

func TestAnotherRequestThatCarriesOurMarkIsNotApproved(t *testing.T) {
	const signer = "kubernetes.io/kube-apiserver-client"
	request := func(user string) string {
		return base64.StdEncoding.EncodeToString([]byte(sandbox.SigningRequest(t, user)))
	}
	ref := csr.Ref(sandbox.Name("request"))
	spec := map[string]any{"request": request("reader"), "signerName": signer, "usages": []any{"client auth"}}
	cluster.Apply(t, fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {name: %s, annotations: {farrier.io/request: %q}},
		spec: {request: %s, signerName: %s, usages: [client auth]}}`, ref.APIVersion, ref.Kind, ref.Name, record.Fingerprint(spec), request("admin"), signer))

	client, err := kube.New("test", cluster.Config())
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), sandbox.Patience)
	defer cancel()
	_, err = csr.Sign(ctx, client, map[string]any{"metadata": map[string]any{"name": ref.Name}, "spec": spec}, true)
	if err == nil || !strings.Contains(err.Error(), "has another") {
		t.Errorf("got the error %v, want a refusal", err)
	}
	if live := cluster.Get(t, ref.APIVersion, ref.Kind, "", ref.Name); live == nil || sandbox.Field(live, "status", "conditions") != nil {
		t.Errorf("the other request was not left alone: %v", live)
	}
}
