package standin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// NodePlan is what Rancher would hand to a cluster's nodes, with every reference to a Secret followed.
type NodePlan struct {
	CloudProviderConfig string
	Files               map[string]string            // machine_selector_files, by path
	Registries          map[string]map[string]string // each registry's credentials, by host
	S3                  map[string]string            // the etcd snapshot credentials
}

// NodePlan plays Rancher's planner for a cluster of fleet-default. What would stall the planner, such as a
// Secret that is missing, of the wrong type or not authorized for the cluster, is an error.
func (r *Rancher) NodePlan(ctx context.Context, name string) (NodePlan, error) {
	cluster, err := r.world.local.get(ctx, provisioningClusters, "fleet-default", name)
	if err != nil {
		return NodePlan{}, err
	}
	return r.world.nodePlan(ctx, cluster)
}

func (w *world) nodePlan(ctx context.Context, cluster *unstructured.Unstructured) (NodePlan, error) {
	plan := NodePlan{Files: map[string]string{}, Registries: map[string]map[string]string{}, S3: map[string]string{}}
	name := cluster.GetName()
	config, _ := field(cluster.Object, "spec", "rkeConfig").(object)
	p := planner{w.local, name, config}
	for _, step := range []func(context.Context, *NodePlan) error{p.cloudProvider, p.files, p.registries, p.s3} {
		if err := step(ctx, &plan); err != nil {
			return plan, fmt.Errorf("planning cluster %s: %w", name, err)
		}
	}
	return plan, nil
}

type planner struct {
	local   *apiServer
	cluster string
	config  object
}

// secret follows "name" or "namespace:name".
func (p planner) secret(ctx context.Context, reference string) (*unstructured.Unstructured, error) {
	namespace, name, qualified := strings.Cut(reference, ":")
	if !qualified {
		namespace, name = "fleet-default", reference
	}
	return p.local.get(ctx, secrets, namespace, name)
}

func (p planner) authorizedData(ctx context.Context, reference, annotation string) (map[string]string, error) {
	secret, err := p.secret(ctx, reference)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(strings.Split(secret.GetAnnotations()[annotation], ","), p.cluster) {
		return nil, fmt.Errorf("annotation %s of Secret %s does not list the cluster", annotation, reference)
	}
	return secretData(secret), nil
}

func (p planner) cloudProvider(ctx context.Context, plan *NodePlan) error {
	for _, selector := range entries(p.config, "machineSelectorConfig") {
		value := text(selector, "config", "cloud-provider-config")
		if reference, ok := strings.CutPrefix(value, "secret://"); ok {
			data, err := p.authorizedData(ctx, reference, "v2prov-secret-authorized-for-cluster")
			if err != nil {
				return err
			}
			value = data["credential"]
		}
		if value != "" {
			plan.CloudProviderConfig = value
		}
	}
	return nil
}

func (p planner) files(ctx context.Context, plan *NodePlan) error {
	for _, selector := range entries(p.config, "machineSelectorFiles") {
		for _, source := range entries(selector, "fileSources") {
			name := text(source, "secret", "name")
			if name == "" {
				continue
			}
			data, err := p.authorizedData(ctx, name, "rke.cattle.io/object-authorized-for-clusters")
			if err != nil {
				return err
			}
			for _, item := range entries(source, "secret", "items") {
				plan.Files[text(item, "path")] = data[text(item, "key")]
			}
		}
	}
	return nil
}

func (p planner) registries(ctx context.Context, plan *NodePlan) error {
	configs, _ := field(p.config, "registries", "configs").(object)
	for host := range configs {
		name := text(configs, host, "authConfigSecretName")
		if name == "" {
			continue
		}
		secret, err := p.secret(ctx, name)
		if err != nil {
			return err
		}
		if kind := text(secret.Object, "type"); kind != "rke.cattle.io/auth-config" && kind != "kubernetes.io/basic-auth" {
			return fmt.Errorf("registry credentials %s cannot be of type %s", name, kind)
		}
		plan.Registries[host] = secretData(secret)
	}
	return nil
}

func (p planner) s3(ctx context.Context, plan *NodePlan) error {
	reference := text(p.config, "etcd", "s3", "cloudCredentialName")
	if reference == "" {
		return nil
	}
	secret, err := p.secret(ctx, reference)
	if err != nil {
		return err
	}
	for key, value := range secretData(secret) {
		plan.S3[key[strings.LastIndex(key, "-")+1:]] = value
	}
	return nil
}
