package bundle

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/base/memo"
	"terraform-provider-farrier/internal/base/source"
	"terraform-provider-farrier/internal/engine/wait"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/task/bundle"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

func (adapter) DecodeSpec(step *lifecycle.Step, values *server.Values) (spec bundle.Spec, err error) {
	manager := tfvalue.Block(values.Get("field_manager"))
	spec = bundle.Spec{
		Name:    decodeName(values),
		Unknown: !values.Known(inputs...),
		Partial: !values.Known("name", "namespace", "content_wo_version", "show_content", "computed_fields", "field_manager", "adopt"),
		Hidden:  !values.IsNull("content_wo") && !values.Bool("show_content"),
		Version: values.String("content_wo_version"),

		CreateNamespace: values.Bool("create_namespace"), Adopt: values.Bool("adopt"), DeleteData: values.Bool("delete_data"),

		Manager: tfvalue.String(manager["name"]), Force: tfvalue.Bool(manager["force_conflicts"]),
		Wait: decodeWait(values.Get("wait")), ClaimWait: claimWait,
	}
	if spec.Computed, err = decodeComputed(values); err != nil || spec.Unknown {
		return spec, err
	}
	spec.Documents, err = readInput(step.Run, values)
	if errors.Is(err, fs.ErrNotExist) && step.Prior != nil {
		// The CLI makes an ordinary plan before that of a destroy, and the provider cannot tell it from any other.
		err = fmt.Errorf("%w. To destroy the bundle without its files, remove it from the configuration, or run destroy with -refresh=false", err)
	}
	return spec, err
}

func decodeName(values *server.Values) bundle.Name {
	return bundle.Name{Namespace: values.String("namespace"), Name: values.String("name")}
}

func decodeWait(block tftypes.Value) wait.Spec {
	arguments := tfvalue.Block(block)
	isEmpty := arguments != nil && arguments["ready"].IsNull() && arguments["rollout"].IsNull()
	return wait.Spec{Ready: isEmpty || tfvalue.Bool(arguments["ready"]), Rollout: tfvalue.Bool(arguments["rollout"])}
}

func decodeComputed(values *server.Values) (all []bundle.Computed, err error) {
	for _, text := range tfvalue.Strings(values.Get("computed_fields")) {
		computed, err := bundle.ParseComputed(text)
		if err != nil {
			return nil, fmt.Errorf("computed_fields: %w", err)
		}
		all = append(all, computed)
	}
	return all, nil
}

// read holds each input of a run. All the clusters of a for_each then get the same objects, and an apply writes what the plan
// just before it has checked.
var read memo.Map[inputKey, []source.Document]

type inputKey struct {
	run       *run.Run
	arguments [sha256.Size]byte
}

func readInput(current *run.Run, values *server.Values) ([]source.Document, error) {
	if err := validateInput(values); err != nil {
		return nil, fmt.Errorf("%w, and keep it out of ignore_changes", err)
	}
	arguments := slices.Concat(values.Encoded("paths"), values.Encoded("kustomize"), values.Encoded("content_wo"))
	return read.Get(context.Background(), inputKey{current, sha256.Sum256(arguments)}, func() ([]source.Document, error) {
		switch {
		case !values.IsNull("paths"):
			return source.Files(tfvalue.Strings(values.Get("paths")))
		case !values.IsNull("kustomize"):
			return source.Kustomize(values.String("kustomize"))
		}
		return source.Content("content_wo", tfvalue.ToGo(values.Get("content_wo")))
	})
}
