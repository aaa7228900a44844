// Package versioned checks the format version that everything stored by Farrier carries.
package versioned

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/util/json"
)

// Check refuses a format that is newer than this release knows. The error has no subject: the caller prefixes one.
func Check(version, newest int) error {
	if version > newest {
		return fmt.Errorf("has format %d, and this Farrier reads up to %d; upgrade the provider", version, newest)
	}
	return nil
}

// DecodePrivate decodes a resource's private state into a struct. version must point to that struct's version field.
func DecodePrivate(encoded []byte, into any, version *int, newest int) error {
	// The version comes first, because a newer format need not fit the struct.
	decodeErr := json.Unmarshal(encoded, into)
	if err := Check(*version, newest); err != nil {
		return fmt.Errorf("the resource's private state %w", err)
	}
	if decodeErr != nil || *version < 1 {
		return errors.New("the resource's private state is damaged; remove the resource from the state and import it")
	}
	return nil
}
