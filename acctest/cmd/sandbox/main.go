// Command sandbox runs a Rancher stand-in in front of real API servers until it is interrupted, so that
// Farrier can be tried by hand.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/sync/errgroup"

	"terraform-provider-farrier/acctest/cmd/internal/usage"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
)

func main() {
	usage.Parse("Runs two API servers and a Rancher stand-in on loopback until it is interrupted, and prints what to export.")
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx)
	interrupted := ctx.Err() != nil
	stop()
	if err != nil && !interrupted {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	fmt.Fprintln(os.Stderr, "Starting two API servers and a Rancher stand-in on loopback...")
	var local, downstream *sandbox.Sandbox
	var starts errgroup.Group
	for _, s := range []**sandbox.Sandbox{&local, &downstream} {
		defer func() {
			if *s != nil {
				(*s).Stop()
			}
		}()
		starts.Go(func() (err error) {
			*s, err = sandbox.Start(ctx, sandbox.Options{Controllers: true, MutatingPolicies: s == &downstream})
			return err
		})
	}
	if err := starts.Wait(); err != nil {
		return err
	}

	rancher, err := standin.Start(ctx, local.Config())
	if err != nil {
		return err
	}
	defer rancher.Close()
	if err := populate(ctx, rancher, downstream); err != nil {
		return err
	}
	caFile := filepath.Join(local.Dir, "rancher-ca.pem")
	if err := os.WriteFile(caFile, []byte(rancher.CACert), 0o600); err != nil {
		return err
	}

	fmt.Printf(`
# Paste into another shell. Farrier and the rancher2 provider both read these.
export RANCHER_URL=%s
export RANCHER_TOKEN_KEY=%s
export RANCHER_CA_CERTS="$(cat %s)"
export KUBECONFIG=%s

# Rancher's clusters: "local"; "edge" and "harvester", which share the API server in KUBECONFIG.
# Harvester has the namespace "vms" and the cloud credential "harvester".
# A rancher2_cluster_v2 named "prod" comes up at once, on that API server too.
# Rancher's own cluster: kubectl --kubeconfig %s
# Ctrl-C stops everything and removes its files.
`, rancher.URL, rancher.Admin.Token, shellescape.Quote(caFile), shellescape.Quote(downstream.KubeconfigPath), shellescape.Quote(local.KubeconfigPath))
	<-ctx.Done()
	return nil
}

func populate(ctx context.Context, rancher *standin.Rancher, downstream *sandbox.Sandbox) error {
	harvester, err := rancher.AddHarvester(ctx, "harvester", downstream.Config(), "v1.7.0")
	if err != nil {
		return err
	}
	if _, err := rancher.AddCloudCredential(ctx, "harvester", harvester); err != nil {
		return err
	}
	if _, err := downstream.ApplyYAML(ctx, "{apiVersion: v1, kind: Namespace, metadata: {name: vms}}"); err != nil {
		return err
	}
	rancher.Prepare("prod", downstream.Config())
	_, err = rancher.AddCluster(ctx, standin.ClusterSpec{Name: "edge", Server: downstream.Config()})
	return err
}
