package redact

import (
	"slices"
	"strings"
)

// NotShown stands in a state for a live value that may be secret. As an argument, which ignore_changes or generated
// configuration can make it, it keeps the value that the object has.
const NotShown = "(not shown)"

// secretWords are in the names of the node drivers' fields that hold a credential, or text that a machine runs at its
// first boot. vSphere can pass such text in cfgparam and vappProperty too.
var secretWords = []string{
	"pass", "secret", "token", "credential", "apikey", "accesskey", "privatekey", "sshkey", "authencodedjson", "kubeconfig",
	"userdata", "customdata", "cloudconfig", "cloudinit", "cfgparam", "vappproperty",
}

// IsSecretDriverField reports whether a field of a machine config may hold a secret. Anyone can write a node driver, and
// its CRD does not say, so this goes by the name.
func IsSecretDriverField(name string) bool {
	return slices.ContainsFunc(secretWords, func(word string) bool { return strings.Contains(strings.ToLower(name), word) })
}
