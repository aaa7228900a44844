package provisioning

import (
	"context"
	"encoding/base64"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/document"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/record"
)

// A quoter takes write-only values out of the messages of a cluster's conditions. Rancher copies into those the last
// output of a node driver that has failed, which can repeat any part of what it was given.
type quoter struct {
	// secrets only grows, since a message may be about an earlier spec.
	secrets []string
	// said is the last message, and quoted what was left of it.
	said, quoted string
}

// quote reads the cluster's machine configs for each new message.
func (q *quoter) quote(ctx context.Context, client *kube.Client, cluster *unstructured.Unstructured, said string) (string, error) {
	if said == "" {
		return "", nil
	}
	if said == q.said {
		return q.quoted, nil
	}
	q.learn(cluster)
	for _, p := range poolsOf(cluster.Object) {
		ref := p.config(cluster.GetNamespace())
		if !p.usesNodeDriver() || ref.Kind == "" || ref.Name == "" {
			continue
		}
		config, err := client.Get(retry.WithBudget(ctx, 0), ref)
		isOutOfSight := failure.Is(err, failure.Gone) || failure.IsDenied(err) || kube.IsNotServed(err)
		if err != nil && !isOutOfSight {
			return "", err
		}
		q.learn(config)
	}
	q.said, q.quoted = said, kube.RedactValues(said, q.secrets)
	return q.quoted, nil
}

// learn notes the write-only values of an object, which may be nil.
func (q *quoter) learn(object *unstructured.Unstructured) {
	if object == nil {
		return
	}
	values := kube.AppendScalars(nil, object.Object) // A record that cannot be read leaves all of it in doubt.
	if paths, err := record.WriteOnlyPathsOf(object.Object); err == nil {
		values = nil
		for _, path := range paths {
			value, _ := path.Get(object.Object)
			values = kube.AppendScalars(values, value)
		}
	}
	for _, value := range values {
		q.secrets = append(q.secrets, partsOf(value)...)
	}
	slices.Sort(q.secrets)
	q.secrets = slices.Compact(q.secrets)
}

// partsOf gives a value, and what a message may quote of a script or a document: a line, or one value in it.
func partsOf(value string) []string {
	parts, texts := []string{value}, []string{value}
	if decoded, err := base64.StdEncoding.DecodeString(value); err == nil {
		texts = append(texts, string(decoded))
	}
	for _, text := range texts {
		documents, _ := document.DecodeAll(text) // What is no YAML still has lines.
		for _, inner := range kube.AppendScalars([]string{text}, documents) {
			parts = slices.AppendSeq(parts, strings.SplitSeq(inner, "\n"))
		}
	}
	return parts
}
