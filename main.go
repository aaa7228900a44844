// Command terraform-provider-farrier is the Farrier provider for Terraform and OpenTofu.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"terraform-provider-farrier/provider"
)

// version is set by the release build.
var version = "dev"

// The CLI kills a provider two seconds after telling it to stop.
const wayOut = 1800 * time.Millisecond

func main() {
	debug := flag.Bool("debug", false, "serve until interrupted, for a debugger, and print TF_REATTACH_PROVIDERS")
	flag.Parse()
	tune()
	if err := serve(*debug); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func serve(debug bool) error {
	farrier := provider.New(version)
	server, err := farrier.Server(context.Background())
	if err != nil {
		return err
	}
	var options []tf6server.ServeOpt
	if debug {
		options = append(options, tf6server.WithManagedDebug())
	}
	err = tf6server.Serve(provider.Address, server, options...)

	// After a failed apply or an interrupt the CLI closes no ephemeral resource, but Serve does return.
	ctx, cancel := context.WithTimeout(context.Background(), wayOut)
	defer cancel()
	if err := farrier.Close(ctx); err != nil {
		log.Printf("[WARN] a credential was not revoked, and lasts until its ttl ends: %v", err)
	}
	return err
}
