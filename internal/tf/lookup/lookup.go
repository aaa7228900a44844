// Package lookup is how data sources and ephemeral resources reach their cluster, and the read of one object that the two
// named farrier_resource share.
package lookup

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/tf/lifecycle"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

// KindAttributes are the arguments with which every read starts.
func KindAttributes() []*tfprotov6.SchemaAttribute {
	return []*tfprotov6.SchemaAttribute{
		lifecycle.ClusterAttribute(),
		server.Required("api_version", tftypes.String, "The API version, such as `apps/v1`."),
		server.Required("kind", tftypes.String, "The kind."),
	}
}

// Schema is the schema of a read of one object, with the given attributes added.
func Schema(description string, attributes ...*tfprotov6.SchemaAttribute) *tfprotov6.Schema {
	return server.Schema(description,
		append(KindAttributes(), attributes...),
		server.SingleBlock("metadata", "The object to read. Required.",
			server.Required("name", tftypes.String, "Its name."),
			server.Optional("namespace", tftypes.String, "Its namespace. Defaults to `default` for a kind that has one."),
		),
		tfschema.Wait(), tfschema.Timeouts("read"))
}

// Validate checks a configuration of Schema.
func Validate(call *server.Call) {
	tfschema.ValidateTimeouts(call)
	wait, err := tfschema.DecodeWait(call.Config.Get("wait"))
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

// ValidateSelectors checks the arguments label_selector and field_selector.
func ValidateSelectors(call *server.Call) {
	if _, err := labels.Parse(call.Config.String("label_selector")); err != nil {
		call.Diagnostics.AddAttributeError(path.Root("label_selector"), "Invalid label_selector", err.Error())
	}
	if _, err := fields.ParseSelector(call.Config.String("field_selector")); err != nil {
		call.Diagnostics.AddAttributeError(path.Root("field_selector"), "Invalid field_selector", err.Error())
	}
}

// Ref names the object of a configuration of Schema.
func Ref(config *server.Values) kube.Ref {
	metadata := tfvalue.Block(config.Get("metadata"))
	return kube.Ref{
		APIVersion: config.String("api_version"), Kind: config.String("kind"),
		Namespace: tfvalue.String(metadata["namespace"]), Name: tfvalue.String(metadata["name"]),
	}
}

// Read reads the object of a configuration of Schema and hands it to found. With a wait block, even an empty
// one, it also waits for the object to exist. placeholders is Visit's.
func Read(ctx context.Context, call *server.Call, found func(context.Context, *kube.Client, *unstructured.Unstructured) error, placeholders func()) {
	if !call.Config.IsNull("wait") || !call.Config.IsNull("timeouts") {
		var cancel context.CancelFunc
		ctx, cancel = tfschema.Timeout(call.Config, "read").Start(ctx)
		defer cancel()
	}
	Visit(ctx, call, func(ctx context.Context, on *cluster.Cluster) error {
		live, err := get(ctx, on.Client, call.Config)
		if err != nil {
			return err
		}
		return found(ctx, on.Client, live)
	}, placeholders)
}

func get(ctx context.Context, client *kube.Client, config *server.Values) (*unstructured.Unstructured, error) {
	if config.IsNull("wait") {
		return client.Get(ctx, Ref(config))
	}
	wait, err := tfschema.DecodeWait(config.Get("wait"))
	if err != nil {
		return nil, err
	}
	wait.Sensitive = true
	return wait.Await(ctx, client, Ref(config), nil)
}

// Visit runs the work of a data source or an ephemeral resource on its cluster.
//
// While the connection is unknown, placeholders is called instead and must give inert results, because OpenTofu
// refuses unknown ones; apply opens the resource again. A data source passes nil, and so gets an error.
func Visit(ctx context.Context, call *server.Call, work scope.Work, placeholders func()) {
	on, err := call.Run.Clusters.Resolve(ctx, call.Config.String(lifecycle.Cluster), "")
	if err == nil {
		err = work(ctx, on)
	}
	if failure.Is(err, failure.Unknown) && placeholders != nil {
		placeholders()
		return
	}
	lifecycle.Report(&call.Diagnostics, "Cannot read from the cluster", err)
}
