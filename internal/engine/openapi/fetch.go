package openapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"terraform-provider-farrier/internal/base/memo"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
)

// publicationDelay is how long a new kind may take to show in the server's document.
const publicationDelay = 30 * time.Second

// A cluster's key lasts for one run, and so does what these caches have for it.
var (
	documents memo.Map[documentKey, map[string]*Node]
	awaited   memo.Map[kindKey, *Schema]
)

type documentKey struct {
	cluster kube.Key
	version schema.GroupVersion
}

type kindKey struct {
	documentKey
	kind string
}

// Get is Published, but gives a kind whose CRD has just arrived the time to show in the document.
func Get(ctx context.Context, client *kube.Client, apiVersion, kind string) (*Schema, error) {
	resource, err := client.Resource(ctx, apiVersion, kind)
	if err != nil {
		return nil, err
	}
	document := documentKey{client.Key(), resource.GroupVersion()}
	return awaited.Get(ctx, kindKey{document, kind}, func() (found *Schema, err error) {
		started := time.Now()
		err = retry.Until(ctx, func() (bool, error) {
			found, err = Published(ctx, client, resource)
			if err != nil || found.IsPublished() {
				return true, err
			}
			documents.Forget(document)
			return time.Since(started) > publicationDelay, nil
		})
		if err != nil {
			return nil, fmt.Errorf("cluster %q: reading how the lists of %s merge: %w", client.Name(), kind, err)
		}
		return found, nil
	})
}

// Published gives the schema that the server publishes for a kind, which may be none. It fetches the document of a group
// version once.
func Published(ctx context.Context, client *kube.Client, resource kube.Resource) (*Schema, error) {
	definitions, err := documents.Get(ctx, documentKey{client.Key(), resource.GroupVersion()}, func() (map[string]*Node, error) {
		return fetchDefinitions(ctx, client, resource.GroupVersion())
	})
	if err != nil {
		return nil, err
	}
	found := &Schema{definitions: definitions, Custom: true}
	kind := metav1.GroupVersionKind{Group: resource.Group, Version: resource.Version, Kind: resource.Kind}
	for name, definition := range definitions {
		if definition != nil && slices.Contains(definition.Kinds, kind) {
			builtIn := []string{"io.k8s.api.", "io.k8s.apiextensions-apiserver.", "io.k8s.kube-aggregator."}
			found.root = definition
			found.Custom = !slices.ContainsFunc(builtIn, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		}
	}
	return found, nil
}

var errUnpublished = errors.New("not published")

// fetchDefinitions gives none for a group version that has no document.
func fetchDefinitions(ctx context.Context, client *kube.Client, version schema.GroupVersion) (map[string]*Node, error) {
	path := "/openapi/v3/apis/" + version.String()
	if version.Group == "" {
		path = "/openapi/v3/api/v1"
	}
	body, err := client.Do(ctx, kube.Request{Method: http.MethodGet, Path: path, ClassifyError: func(reply *http.Response, _ []byte) error {
		if reply.StatusCode == http.StatusNotFound && version.Group != "" {
			return errUnpublished
		}
		return nil
	}})
	if errors.Is(err, errUnpublished) || apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var document struct {
		Components struct {
			Schemas map[string]*Node `json:"schemas"`
		} `json:"components"`
	}
	if err := kjson.Unmarshal(body, &document); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if quantity := document.Components.Schemas[quantityDefinition]; quantity != nil {
		quantity.Format = quantityFormat
	}
	return document.Components.Schemas, nil
}
