package ranchersecret

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// keyRule is what a type requires of a Secret's keys.
type keyRule struct {
	allOf, anyOf []string
	// closed says that its reader silently ignores any other key, which must therefore be a mistake.
	closed bool
}

var keyRules = map[string]keyRule{
	"rke.cattle.io/auth-config":           {anyOf: []string{"username", "password", "auth", "identityToken"}, closed: true},
	"kubernetes.io/basic-auth":            {anyOf: []string{"username", "password"}},
	"kubernetes.io/dockercfg":             {allOf: []string{".dockercfg"}},
	"kubernetes.io/dockerconfigjson":      {allOf: []string{".dockerconfigjson"}},
	"kubernetes.io/service-account-token": {},
	"kubernetes.io/ssh-auth":              {allOf: []string{"ssh-privatekey"}},
	"kubernetes.io/tls":                   {allOf: []string{"tls.crt", "tls.key"}},
}

// CheckType refuses a misspelling of a type that Kubernetes or Rancher gives a meaning. The API server would take it,
// and Rancher would then stall the cluster's provisioning.
func CheckType(secretType string) error {
	_, isKnown := keyRules[secretType]
	lower := strings.ToLower(secretType)
	isReserved := strings.HasPrefix(lower, "kubernetes.io/") || strings.HasPrefix(lower, "rke.cattle.io/auth")
	if isReserved && !isKnown {
		return fmt.Errorf("there is no Secret type %q; use one of %s, or %s", secretType, strings.Join(slices.Sorted(maps.Keys(keyRules)), ", "), DefaultType)
	}
	return nil
}

// CheckKeys compares the names of a Secret's keys with what its type requires.
func CheckKeys(secretType string, keys []string) error {
	rule := keyRules[secretType]
	for _, key := range slices.Sorted(slices.Values(keys)) {
		if validation.IsConfigMapKey(key) != nil {
			return fmt.Errorf("%q cannot be a Secret's key; use letters, digits, '-', '_' and '.'", key)
		}
		if rule.closed && !slices.Contains(rule.anyOf, key) {
			return fmt.Errorf("a Secret of type %s has no key %q; its keys are %s", secretType, key, strings.Join(rule.anyOf, ", "))
		}
	}
	has := func(key string) bool { return slices.Contains(keys, key) }
	absent := slices.DeleteFunc(slices.Clone(rule.allOf), has)
	if len(absent) > 0 {
		return fmt.Errorf("a Secret of type %s needs the key %s", secretType, strings.Join(absent, " and "))
	}
	if rule.anyOf != nil && !slices.ContainsFunc(rule.anyOf, has) {
		return fmt.Errorf("a Secret of type %s needs one of the keys %s", secretType, strings.Join(rule.anyOf, ", "))
	}
	return nil
}
