package patch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
	objectpath "terraform-provider-farrier/internal/engine/path"
)

// publicationDelay is how long a new kind may take to show in the server's OpenAPI document.
const publicationDelay = 30 * time.Second

// schema is what the server's OpenAPI document says of a kind. Reading it needs no more rights than discovery does,
// and unlike compiled-in types it knows custom resources and is of the server's own version.
type schema struct {
	root        *schemaNode
	definitions map[string]*schemaNode
	// custom says that the server would refuse a strategic patch of this kind.
	custom bool
}

type schemaNode struct {
	Ref        string                 `json:"$ref"`
	AllOf      []*schemaNode          `json:"allOf"`
	Type       string                 `json:"type"`
	Default    any                    `json:"default"`
	Properties map[string]*schemaNode `json:"properties"`
	Additional values                 `json:"additionalProperties"`
	Items      *schemaNode            `json:"items"`

	Kinds    []metav1.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
	Open     bool                      `json:"x-kubernetes-preserve-unknown-fields"`
	Strategy string                    `json:"x-kubernetes-patch-strategy"`
	MergeKey string                    `json:"x-kubernetes-patch-merge-key"`
	ListType string                    `json:"x-kubernetes-list-type"`
	ListKeys []string                  `json:"x-kubernetes-list-map-keys"`
}

// values is the schema of a map's values, which OpenAPI may also give as true or false.
type values struct{ *schemaNode }

func (v *values) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return nil
	}
	v.schemaNode = &schemaNode{}
	return json.Unmarshal(data, v.schemaNode)
}

type schemaKey struct {
	cluster          kube.Key
	apiVersion, kind string
}

func (e *Engine) schema(ctx context.Context, client *kube.Client, target Target) (*schema, error) {
	return e.schemas.Get(ctx, schemaKey{client.Key(), target.APIVersion, target.Kind}, func() (found *schema, err error) {
		resource, err := client.Resource(ctx, target.APIVersion, target.Kind)
		if err != nil {
			return nil, err
		}
		started := time.Now()
		err = retry.Until(ctx, func() (bool, error) {
			found, err = fetchSchema(ctx, client, resource)
			return found.root != nil || time.Since(started) > publicationDelay, err
		})
		if err != nil {
			return nil, fmt.Errorf("cluster %q: reading how the lists of %s merge: %w", client.Name(), target.Kind, err)
		}
		return found, nil
	})
}

var errUnpublished = errors.New("not published")

// fetchSchema gives a schema without a root for a kind that has none published.
func fetchSchema(ctx context.Context, client *kube.Client, resource kube.Resource) (*schema, error) {
	path := "/openapi/v3/apis/" + resource.GroupVersion().String()
	if resource.Group == "" {
		path = "/openapi/v3/api/v1"
	}
	found := &schema{custom: true}
	body, err := client.Do(ctx, kube.Request{Method: http.MethodGet, Path: path, ClassifyError: func(reply *http.Response, _ []byte) error {
		if reply.StatusCode == http.StatusNotFound && resource.Group != "" {
			return errUnpublished
		}
		return nil
	}})
	if errors.Is(err, errUnpublished) || apierrors.IsNotFound(err) {
		return found, nil
	} else if err != nil {
		return found, err
	}
	var document struct {
		Components struct {
			Schemas map[string]*schemaNode `json:"schemas"`
		} `json:"components"`
	}
	if err := kjson.Unmarshal(body, &document); err != nil {
		return found, fmt.Errorf("%s: %w", path, err)
	}
	found.definitions = document.Components.Schemas
	kind := metav1.GroupVersionKind{Group: resource.Group, Version: resource.Version, Kind: resource.Kind}
	for name, definition := range found.definitions {
		if definition != nil && slices.Contains(definition.Kinds, kind) {
			builtIn := []string{"io.k8s.api.", "io.k8s.apiextensions-apiserver.", "io.k8s.kube-aggregator."}
			found.root = definition
			found.custom = !slices.ContainsFunc(builtIn, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		}
	}
	return found, nil
}

func (s *schema) resolve(at *schemaNode) *schemaNode {
	isWrapper := at != nil && len(at.AllOf) == 1
	if isWrapper && at.AllOf[0] != nil && at.AllOf[0].Ref != "" {
		at = at.AllOf[0]
	}
	if at != nil && at.Ref != "" {
		at = s.definitions[strings.TrimPrefix(at.Ref, "#/components/schemas/")]
	}
	return cmp.Or(at, &schemaNode{})
}

// at gives the schema of the value at path, which is blank where the schema does not reach.
func (s *schema) at(path objectpath.Path) *schemaNode {
	at := s.root
	for _, step := range path {
		switch parent := s.resolve(at); {
		case step.Kind == objectpath.FieldStep:
			at = cmp.Or(parent.Properties[step.Name], parent.Additional.schemaNode)
		case step.InList():
			at = parent.Items
		default:
			at = nil
		}
	}
	return cmp.Or(at, &schemaNode{})
}

// key identifies an entry of the list at path as the server will store it, with its defaults.
func (s *schema) key(path objectpath.Path, entry any, fields []string) map[string]any {
	key, properties := objectpath.KeyOf(entry, fields), s.resolve(s.at(path).Items).Properties
	for name, value := range key {
		field := properties[name]
		if value != nil || field == nil {
			continue
		}
		// OpenAPI gives a required field the zero value of its Go type for a default.
		_, isMap := field.Default.(map[string]any)
		isZero := isMap || field.Default == "" || field.Default == int64(0)
		if !isZero {
			key[name] = field.Default
		}
	}
	return key
}
