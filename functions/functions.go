// Package functions holds the provider's functions, which convert between manifests and their text.
package functions

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/base/document"
	"terraform-provider-farrier/internal/tf/server"
)

// All returns the functions by name.
func All() map[string]server.Function {
	text := server.Parameter("manifest", tftypes.String, "YAML or JSON text.")
	return map[string]server.Function{
		"manifest_decode": {
			Summary: "Decode one Kubernetes manifest", Description: "Reads the YAML or JSON text of one object, with scalars as kubectl reads them.",
			Parameter: text, Returns: tftypes.DynamicPseudoType, Call: decode,
		},
		"manifest_decode_multi": {
			Summary:     "Decode any number of Kubernetes manifests",
			Description: "Reads YAML or JSON text into a tuple of objects. Empty documents are left out, and a `kind: List` gives its items.",
			Parameter:   text, Returns: tftypes.DynamicPseudoType, Call: decodeMulti,
		},
		"manifest_encode": {
			Summary: "Encode Kubernetes manifests as YAML", Description: "Writes an object as YAML, or a list of objects as documents that each start with `---`.",
			Parameter: server.Parameter("manifest", tftypes.DynamicPseudoType, "An object, or a list of them."), Returns: tftypes.String, Call: encode,
		},
	}
}

func decode(text any) (any, error) {
	manifest, err := document.Decode(text.(string))
	if errors.Is(err, document.ErrSeveral) {
		return nil, fmt.Errorf("%w; use manifest_decode_multi", err)
	} else if err != nil {
		return nil, err
	}
	return manifest, document.CheckManifest(manifest)
}

func decodeMulti(text any) (any, error) {
	documents, err := document.DecodeAll(text.(string))
	if err != nil {
		return nil, err
	}
	return document.Manifests(documents)
}

func encode(value any) (any, error) {
	manifests, several := value.([]any)
	if !several {
		return encodeOne(value)
	}
	var stream strings.Builder
	for i, manifest := range manifests {
		text, err := encodeOne(manifest)
		if err != nil {
			return nil, fmt.Errorf("element %d: %w", i, err)
		}
		stream.WriteString("---\n" + text)
	}
	return stream.String(), nil
}

func encodeOne(manifest any) (string, error) {
	if err := document.CheckManifest(manifest); err != nil {
		return "", err
	}
	return document.EncodeYAML(manifest)
}
