package lifecycle

import (
	"encoding/json"
	"errors"
)

// Private is private state that has JSON values by key, as the plugin framework stores it.
type Private map[string][]byte

// DecodePrivate gives an empty Private if there is none, as in the destroy of a tainted resource.
func DecodePrivate(encoded []byte) (private Private, err error) {
	if len(encoded) > 0 && json.Unmarshal(encoded, &private) != nil {
		return nil, errors.New("the private state is damaged; restore the state from a backup, or import the resource again")
	}
	return private, nil
}

// Encode gives what DecodePrivate reads.
func (p Private) Encode() []byte {
	encoded, _ := json.Marshal(p) // Bytes always encode.
	return encoded
}
