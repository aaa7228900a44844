package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// FieldManager owns the fields that Apply and Patch write.
const FieldManager = "sandbox"

// errNoSuchKind means that discovery does not list a kind, or not yet.
var errNoSuchKind = errors.New("the API server does not serve this kind")

// Do sends one request as the administrator. body, unless nil, is sent as JSON; with PATCH it is a merge patch.
// A refusal is an error that k8s.io/apimachinery/pkg/api/errors understands.
func (s *Sandbox) Do(ctx context.Context, method, path string, body any) ([]byte, error) {
	if method == http.MethodPatch {
		return s.send(ctx, method, path, "application/merge-patch+json", body)
	}
	return s.send(ctx, method, path, "application/json", body)
}

func (s *Sandbox) send(ctx context.Context, method, path, contentType string, body any) ([]byte, error) {
	var content io.Reader
	if body != nil {
		encoded, err := json.Marshal(body)
		if err != nil {
			return nil, err
		}
		content = bytes.NewReader(encoded)
	}
	request, err := http.NewRequestWithContext(ctx, method, s.Host+path, content)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", contentType)
	response, err := s.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return reply, err
	}
	var status metav1.Status
	if json.Unmarshal(reply, &status) != nil {
		status = metav1.Status{Code: int32(response.StatusCode), Message: response.Status + ": " + string(reply)}
	}
	return nil, &apierrors.StatusError{ErrStatus: status}
}

// locate returns the URL path of an object or, without a name, of its collection.
func (s *Sandbox) locate(ctx context.Context, apiVersion, kind, namespace, name string) (string, error) {
	base := "/apis/" + apiVersion
	if apiVersion == "v1" {
		base = "/api/v1"
	}
	reply, err := s.Do(ctx, http.MethodGet, base, nil)
	if apierrors.IsNotFound(err) {
		return "", fmt.Errorf("%s %s: %w", apiVersion, kind, errNoSuchKind)
	} else if err != nil {
		return "", err
	}
	var list metav1.APIResourceList
	if err := json.Unmarshal(reply, &list); err != nil {
		return "", err
	}
	for _, resource := range list.APIResources {
		if resource.Kind != kind || strings.Contains(resource.Name, "/") {
			continue
		}
		if resource.Namespaced && namespace != "" {
			base += "/namespaces/" + namespace
		}
		return path.Join(base, resource.Name, name), nil
	}
	return "", fmt.Errorf("%s %s: %w", apiVersion, kind, errNoSuchKind)
}

// ApplyYAML applies each document on the server, taking over fields that others own.
// After a CustomResourceDefinition it waits until the new kind is served.
func (s *Sandbox) ApplyYAML(ctx context.Context, documents string) ([]*unstructured.Unstructured, error) {
	var applied []*unstructured.Unstructured
	reader := yaml.NewYAMLToJSONDecoder(strings.NewReader(documents))
	for {
		var object unstructured.Unstructured
		if err := reader.Decode(&object.Object); errors.Is(err, io.EOF) {
			return applied, nil
		} else if err != nil {
			return nil, err
		}
		if object.Object == nil {
			continue
		}
		live, err := s.apply(ctx, &object)
		if err != nil {
			return nil, fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
		}
		applied = append(applied, live)
	}
}

func (s *Sandbox) apply(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	path, err := s.locate(ctx, object.GetAPIVersion(), object.GetKind(), object.GetNamespace(), object.GetName())
	if err != nil {
		return nil, err
	}
	reply, err := s.send(ctx, http.MethodPatch, path+"?force=true&fieldManager="+FieldManager, "application/apply-patch+yaml", object.Object)
	if err != nil {
		return nil, err
	}
	live := &unstructured.Unstructured{}
	if err := live.UnmarshalJSON(reply); err != nil {
		return nil, err
	}
	if live.GetKind() == "CustomResourceDefinition" {
		return live, s.awaitServed(ctx, live)
	}
	return live, nil
}

func (s *Sandbox) awaitServed(ctx context.Context, crd *unstructured.Unstructured) error {
	group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
	kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
	versions, _, _ := unstructured.NestedSlice(crd.Object, "spec", "versions")
	return wait.PollUntilContextTimeout(ctx, pollInterval, Patience, true, func(ctx context.Context) (bool, error) {
		for _, entry := range versions {
			version := entry.(map[string]any)
			if version["served"] != true {
				continue
			}
			path, err := s.locate(ctx, fmt.Sprint(group, "/", version["name"]), kind, "", "")
			if err == nil {
				_, err = s.Do(ctx, http.MethodGet, path, nil)
			}
			if errors.Is(err, errNoSuchKind) || apierrors.IsNotFound(err) || apierrors.IsTooManyRequests(err) || apierrors.IsServiceUnavailable(err) {
				return false, nil
			} else if err != nil {
				return false, err
			}
		}
		return true, nil
	})
}
