package ranchersecret

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// shape is what a type demands of a Secret's keys.
type shape struct {
	all, some []string
	// closed says that its reader silently ignores any other key, which must therefore be a mistake.
	closed bool
}

var shapes = map[string]shape{
	"rke.cattle.io/auth-config":           {some: []string{"username", "password", "auth", "identityToken"}, closed: true},
	"kubernetes.io/basic-auth":            {some: []string{"username", "password"}},
	"kubernetes.io/dockercfg":             {all: []string{".dockercfg"}},
	"kubernetes.io/dockerconfigjson":      {all: []string{".dockerconfigjson"}},
	"kubernetes.io/service-account-token": {},
	"kubernetes.io/ssh-auth":              {all: []string{"ssh-privatekey"}},
	"kubernetes.io/tls":                   {all: []string{"tls.crt", "tls.key"}},
}

// CheckType refuses a misspelling of a type that Kubernetes or Rancher gives a meaning. The API server would take it,
// and Rancher would then stall the cluster's provisioning.
func CheckType(secretType string) error {
	if _, known := shapes[secretType]; known {
		return nil
	}
	if lower := strings.ToLower(secretType); strings.HasPrefix(lower, "kubernetes.io/") || strings.HasPrefix(lower, "rke.cattle.io/auth") {
		return fmt.Errorf("there is no Secret type %q; use one of %s, or %s", secretType, strings.Join(slices.Sorted(maps.Keys(shapes)), ", "), DefaultType)
	}
	return nil
}

// CheckKeys compares the names of a Secret's keys with what its type demands.
func CheckKeys(secretType string, keys []string) error {
	demanded := shapes[secretType]
	for _, key := range slices.Sorted(slices.Values(keys)) {
		if validation.IsConfigMapKey(key) != nil {
			return fmt.Errorf("%q cannot be a Secret's key; use letters, digits, '-', '_' and '.'", key)
		}
		if demanded.closed && !slices.Contains(demanded.some, key) {
			return fmt.Errorf("a Secret of type %s has no key %q; its keys are %s", secretType, key, strings.Join(demanded.some, ", "))
		}
	}
	has := func(key string) bool { return slices.Contains(keys, key) }
	if absent := slices.DeleteFunc(slices.Clone(demanded.all), has); len(absent) > 0 {
		return fmt.Errorf("a Secret of type %s needs the key %s", secretType, strings.Join(absent, " and "))
	}
	if demanded.some != nil && !slices.ContainsFunc(demanded.some, has) {
		return fmt.Errorf("a Secret of type %s needs one of the keys %s", secretType, strings.Join(demanded.some, ", "))
	}
	return nil
}
