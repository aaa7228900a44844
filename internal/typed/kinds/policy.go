package kinds

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"terraform-provider-farrier/internal/typed/schema"
)

const admissionV1 = "admissionregistration.k8s.io/v1"

var policyKinds = []*Kind{{
	Names: withV1("pod_disruption_budget"), APIVersion: "policy/v1", Kind: "PodDisruptionBudget",
	arguments: Reflect[policyv1.PodDisruptionBudget],
}, {
	Names: withV1("mutating_webhook_configuration"), APIVersion: admissionV1, Kind: "MutatingWebhookConfiguration", ClusterScoped: true,
	arguments: Reflect[admissionv1.MutatingWebhookConfiguration],
}, {
	Names: withV1("validating_webhook_configuration"), APIVersion: admissionV1, Kind: "ValidatingWebhookConfiguration", ClusterScoped: true,
	arguments: Reflect[admissionv1.ValidatingWebhookConfiguration],
}, {
	Names: []string{"validating_admission_policy_v1"}, APIVersion: admissionV1, Kind: "ValidatingAdmissionPolicy", ClusterScoped: true,
	ReadTimeout: true, arguments: admissionPolicyArguments,
}, {
	Names: withV1("api_service"), APIVersion: "apiregistration.k8s.io/v1", Kind: "APIService", ClusterScoped: true,
	arguments: func() *schema.Field { return Reflect[apiService]().With("spec.service", schema.Without("path")) },
}}

// admissionPolicyArguments follows the one resource of hashicorp's that has attributes in place of blocks.
func admissionPolicyArguments() *schema.Field {
	const match = "spec.match_constraints."
	tree := Reflect[admissionv1.ValidatingAdmissionPolicy]().
		With(match+"namespace_selector.match_expressions.values", schema.List)
	// Its object_selector has the selector one level down, in label_selector.
	selector := tree.Child("spec").Child("match_constraints").Child("namespace_selector").With("", schema.Named("label_selector"))
	selector.JSON, selector.ServerAdded = "", false
	return tree.With(match+"object_selector", schema.Only(), schema.Adding(selector)).
		With(match+"match_policy", schema.OptionalComputed).With("", schema.Attribute)
}

// The Go types of an APIService are in k8s.io/kube-aggregator, which would bring most of an API server with it.
type apiService struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     apiServiceSpec    `json:"spec"`
}

type apiServiceSpec struct {
	Service               *admissionv1.ServiceReference `json:"service,omitempty"`
	Group                 string                        `json:"group"`
	Version               string                        `json:"version"`
	InsecureSkipTLSVerify bool                          `json:"insecureSkipTLSVerify,omitempty"`
	CABundle              []byte                        `json:"caBundle,omitempty"`
	GroupPriorityMinimum  int32                         `json:"groupPriorityMinimum"`
	VersionPriority       int32                         `json:"versionPriority"`
}

func (apiService) SwaggerDoc() map[string]string {
	return map[string]string{"spec": "The API that is served, and by whom."}
}

func (apiServiceSpec) SwaggerDoc() map[string]string {
	return map[string]string{
		"service":               "The Service that answers. Without it, the API server answers itself.",
		"group":                 "The API group.",
		"version":               "The version of the group.",
		"insecureSkipTLSVerify": "Do not verify the Service's certificate.",
		"caBundle":              "The PEM certificates that the Service's is verified with.",
		"groupPriorityMinimum":  "The least priority of the group among all groups.",
		"versionPriority":       "The priority of this version within the group.",
	}
}
