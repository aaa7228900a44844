package tfobject

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
	"terraform-provider-farrier/internal/tfwait"
)

// KindAttributes are the arguments with which every read starts.
func KindAttributes() []*tfprotov6.SchemaAttribute {
	return []*tfprotov6.SchemaAttribute{
		lifecycle.RawAttribute(),
		server.Required("api_version", tftypes.String, "The API version, such as `apps/v1`."),
		server.Required("kind", tftypes.String, "The kind."),
	}
}

// LookupSchema is the schema of a read of one object, with the given attributes added.
func LookupSchema(description string, attributes ...*tfprotov6.SchemaAttribute) *tfprotov6.Schema {
	return &tfprotov6.Schema{Block: &tfprotov6.SchemaBlock{
		Description: description, DescriptionKind: tfprotov6.StringKindMarkdown,
		Attributes: append(KindAttributes(), attributes...),
		BlockTypes: []*tfprotov6.SchemaNestedBlock{
			server.SingleBlock("metadata", "The object to read. Required.",
				server.Required("name", tftypes.String, "Its name."),
				server.Optional("namespace", tftypes.String, "Its namespace. Defaults to `default` for a kind that has one."),
			),
			tfwait.Block(), lifecycle.RawTimeouts("read"),
		},
	}}
}

// ValidateLookup checks a configuration of LookupSchema.
func ValidateLookup(call *server.Call) {
	lifecycle.ValidateTimeouts(call.Config, &call.Diagnostics)
	wait, err := tfwait.Decode(call.Config.Get("wait"))
	if err == nil {
		err = wait.Validate(call.Config.String("kind"))
	}
	if call.Config.IsNull("metadata") {
		err = errors.New(`a metadata block is required, as in metadata { name = "example" }`)
	}
	if err != nil {
		lifecycle.Report(&call.Diagnostics, "Invalid configuration", err)
	}
}

// LookupRef names the object of a configuration of LookupSchema.
func LookupRef(config *server.Values) kube.Ref {
	metadata := tfvalue.Block(config.Get("metadata"))
	return kube.Ref{
		APIVersion: config.String("api_version"), Kind: config.String("kind"),
		Namespace: tfvalue.String(metadata["namespace"]), Name: tfvalue.String(metadata["name"]),
	}
}

// Lookup reads the object of a configuration of LookupSchema and hands it to found. With a wait block, even an empty
// one, it also waits for the object to exist. placeholders is lifecycle.Visit's.
func Lookup(ctx context.Context, call *server.Call, found func(context.Context, *kube.Client, *unstructured.Unstructured) error, placeholders func()) {
	if !call.Config.IsNull("wait") || !call.Config.IsNull("timeouts") {
		var cancel context.CancelFunc
		ctx, cancel = lifecycle.TimeoutOf(call.Config, "read").Start(ctx)
		defer cancel()
	}
	lifecycle.Visit(ctx, call.Run, call.Config.String(lifecycle.Name), &call.Diagnostics, func(ctx context.Context, on *cluster.Cluster) error {
		live, err := lookup(ctx, on.Client, call.Config)
		if err != nil {
			return err
		}
		return found(ctx, on.Client, live)
	}, placeholders)
}

func lookup(ctx context.Context, client *kube.Client, config *server.Values) (*unstructured.Unstructured, error) {
	if config.IsNull("wait") {
		return client.Get(ctx, LookupRef(config))
	}
	wait, err := tfwait.Decode(config.Get("wait"))
	if err != nil {
		return nil, err
	}
	wait.Sensitive = true
	return wait.Await(ctx, client, LookupRef(config), nil)
}
