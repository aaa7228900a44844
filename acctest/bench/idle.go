package bench

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"terraform-provider-farrier/acctest/driver"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/resources/manifest"
	"terraform-provider-farrier/resources/patch"
)

// idle names a plugin that has the schemas of a patch and a manifest, and does nothing. Its time is the CLI's.
const idle = "idle"

type idleResource struct{ server.Resource }

func (idleResource) Validate(context.Context, *server.Call) {}
func (idleResource) Read(context.Context, *server.Call)     {}
func (idleResource) Plan(context.Context, *server.Call)     {}
func (idleResource) Create(context.Context, *server.Call)   {}
func (idleResource) Update(context.Context, *server.Call)   {}
func (idleResource) Delete(context.Context, *server.Call)   {}

// idleProvider is an empty provider block.
type idleProvider struct{}

func (idleProvider) Schema() *tfprotov6.Schema              { return server.Schema("", nil) }
func (idleProvider) Validate(context.Context, *server.Call) {}
func (idleProvider) Configure(*server.Call)                 {}

func serveIdle() error {
	debug.SetGCPercent(400)
	types := server.Types{Provider: idleProvider{}, Resources: map[string]server.Resource{"idle_patch": idleResource{patch.New()}, "idle_manifest": idleResource{manifest.New()}}}
	return tf6server.Serve(idle, func() tfprotov6.ProviderServer {
		return server.NewServer(types, func() *run.Run { return nil })
	})
}

// installIdle lets a workspace start this program as the idle plugin. Like Farrier, that logs nothing and collects little.
func installIdle(workspace *driver.Workspace) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := os.Symlink(self, filepath.Join(workspace.Home, programPrefix+idle)); err != nil {
		return err
	}
	for _, name := range []string{"TF_LOG_SDK", "TF_LOG_SDK_PROTO"} {
		workspace.Env[name] = "off"
	}
	path := workspace.Env["TF_CLI_CONFIG_FILE"]
	config, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	const overrides = "dev_overrides {\n"
	return os.WriteFile(path, bytes.Replace(config, []byte(overrides), fmt.Appendf(nil, "%s%q = %q\n", overrides, "hashicorp/"+idle, workspace.Home), 1), 0o600)
}
