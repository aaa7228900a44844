package kinds

import (
	"cmp"
	"maps"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"terraform-provider-farrier/internal/typed/schema"
)

const (
	networkingV1   = "networking.k8s.io/v1"
	ingressTimeout = 20 * time.Minute
)

var networkKinds = []*Kind{{
	Names: withV1("service"), APIVersion: "v1", Kind: "Service", wait: waitForLoadBalancer, adjustPlan: adjustServicePlan, replaceIfRemoved: noLongerHeadless,
	arguments: func() *schema.Field {
		return withLoadBalancer(Reflect[corev1.Service](), true).With("spec", schema.Converted(withoutBalancerOptions, nil))
	},
}, {
	Names: withV1("endpoints"), APIVersion: "v1", Kind: "Endpoints",
	arguments: func() *schema.Field {
		//nolint:staticcheck // Endpoints are deprecated, but still served and configured.
		return Reflect[corev1.Endpoints]().With("subset.port.port", schema.Int)
	},
}, {
	Names: []string{"endpoint_slice_v1"}, APIVersion: "discovery.k8s.io/v1", Kind: "EndpointSlice",
	arguments: func() *schema.Field {
		return Reflect[discoveryv1.EndpointSlice]().With("endpoint.target_ref.namespace", schema.LegacyDefault(metav1.NamespaceDefault))
	},
}, {
	Names: []string{"ingress_v1"}, APIVersion: networkingV1, Kind: "Ingress", Timeout: ingressTimeout,
	wait: waitForLoadBalancer, adjustPlan: adjustIngressPlan,
	arguments: func() *schema.Field { return withLoadBalancer(Reflect[networkingv1.Ingress](), false) },
}, {
	Names: []string{"ingress"}, APIVersion: networkingV1, Kind: "Ingress", Timeout: ingressTimeout,
	wait: waitForLoadBalancer, adjustPlan: adjustIngressPlan, arguments: betaIngress,
}, {
	Names: withV1("ingress_class"), APIVersion: networkingV1, Kind: "IngressClass", ClusterScoped: true,
	arguments: Reflect[networkingv1.IngressClass],
}, {
	Names: withV1("network_policy"), APIVersion: networkingV1, Kind: "NetworkPolicy", arguments: Reflect[networkingv1.NetworkPolicy],
}}

// withLoadBalancer adds the addresses of a kind's load balancer, and the argument that waits for them.
func withLoadBalancer(tree *schema.Field, waitsByDefault bool) *schema.Field {
	return tree.With("status.load_balancer.ingress", schema.Without("ports")).
		With("status", schema.Only("load_balancer"), schema.Computed, schema.Described("The load balancer's addresses.")).
		With("", schema.Adding(boolArgument("wait_for_load_balancer", waitsByDefault, "Wait until the load balancer has an address.")))
}

// withoutBalancerOptions drops what the server refuses on any other type of Service.
func withoutBalancerOptions(spec map[string]any) map[string]any {
	if spec["type"] != string(corev1.ServiceTypeLoadBalancer) {
		delete(spec, "allocateLoadBalancerNodePorts")
		delete(spec, "loadBalancerClass")
	}
	return spec
}

// adjustServicePlan leaves unknown what the server allocates or releases when a Service is exposed in another way.
func adjustServicePlan(config, prior, planned schema.Value) {
	spec, _ := planned["spec"].(schema.Value)
	if prior == nil || spec == nil {
		return
	}
	leaveUnknown := func(configured any, in schema.Value, names ...string) {
		for _, name := range names {
			if schema.Get(configured, name) == nil {
				in[name] = schema.Unknown
			}
		}
	}
	if !equalAt(prior, planned, "spec", "ip_family_policy") || !equalAt(prior, planned, "spec", "ip_families") {
		leaveUnknown(config["spec"], spec, "cluster_ips", "ip_families", "ip_family_policy")
	}
	if !equalAt(prior, planned, "spec", "external_traffic_policy") {
		leaveUnknown(config["spec"], spec, "health_check_node_port")
	}
	if equalAt(prior, planned, "spec", "type") && equalAt(prior, planned, "spec", "allocate_load_balancer_node_ports") {
		return
	}
	planned["status"] = schema.Unknown
	leaveUnknown(config["spec"], spec, "external_traffic_policy", "health_check_node_port")
	const external = string(corev1.ServiceTypeExternalName)
	mayBeExternal := spec["type"] == external || spec["type"] == schema.Unknown
	if mayBeExternal || schema.Get(prior, "spec", "type") == external {
		leaveUnknown(config["spec"], spec, "cluster_ip", "cluster_ips", "internal_traffic_policy", "ip_families", "ip_family_policy")
	}
	configured, _ := schema.Get(config, "spec", "port").([]any)
	for i, port := range schema.Entries(spec["port"]) {
		if port, ok := port.(schema.Value); ok {
			leaveUnknown(configured[i], port, "node_port")
		}
	}
}

// noLongerHeadless finds the "None" that a configuration has dropped. Only a new Service can get an address.
func noLongerHeadless(config, prior schema.Value, private schema.PrivateState) (names []string) {
	spec, _ := config["spec"].(schema.Value)
	addresses, _ := spec["cluster_ips"].([]any)
	wasHeadless := schema.Get(prior, "spec", "cluster_ip") == corev1.ClusterIPNone
	staysHeadless := spec["cluster_ip"] == corev1.ClusterIPNone || len(addresses) > 0
	if !wasHeadless || staysHeadless || spec["type"] == string(corev1.ServiceTypeExternalName) {
		return nil
	}
	// Farrier 0.2.0 did not record what it kept, but of an inherited Service it always sent both fields.
	onlyOneSent := private.Written["spec.cluster_ip"] != private.Written["spec.cluster_ips"]
	for _, name := range []string{"cluster_ip", "cluster_ips"} {
		path := "spec." + name
		configuredInOldState := private.Kept == nil && onlyOneSent && private.Written[path]
		wasConfigured := private.Configured(path) || configuredInOldState
		if wasConfigured && spec[name] == nil {
			names = append(names, name)
		}
	}
	return names
}

func adjustIngressPlan(_, prior, planned schema.Value) {
	newlyWaiting := planned["wait_for_load_balancer"] != false && !equalAt(prior, planned, "wait_for_load_balancer")
	if newlyWaiting || !equalAt(prior, planned, "spec", "ingress_class_name") {
		planned["status"] = schema.Unknown
	}
}

func equalAt(a, b schema.Value, names ...string) bool {
	return reflect.DeepEqual(schema.Get(a, names...), schema.Get(b, names...))
}

// betaIngress has the arguments of networking.k8s.io/v1beta1, which no cluster serves any more, over v1.
func betaIngress() *schema.Field {
	var backend schema.Edit = func(f *schema.Field) {
		f.Name, f.ToJSON, f.FromJSON = "backend", backendToV1, backendFromV1
		f.Fields = []*schema.Field{{Name: "service_name", JSON: "name"}, {Name: "service_port", JSON: "port", Type: schema.IntOrString}}
	}
	return withLoadBalancer(Reflect[networkingv1.Ingress](), false).With("spec.default_backend", backend).
		With("spec.rule.http.path.backend", backend)
}

func backendToV1(backend map[string]any) map[string]any {
	service := maps.Clone(backend)
	switch port := backend["port"].(type) {
	case string:
		service["port"] = map[string]any{"name": port}
	case int64:
		service["port"] = map[string]any{"number": port}
	}
	return map[string]any{"service": service}
}

func backendFromV1(backend map[string]any) map[string]any {
	port := cmp.Or(schema.Get(backend, "service", "port", "number"), schema.Get(backend, "service", "port", "name"))
	return map[string]any{"name": schema.Get(backend, "service", "name"), "port": port}
}
