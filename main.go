// Command terraform-provider-farrier is the Farrier provider for Terraform and OpenTofu.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"terraform-provider-farrier/internal/client/lease"
	"terraform-provider-farrier/provider"
)

// version is set by the release build.
var version = "dev"

func main() {
	debug := flag.Bool("debug", false, "serve until interrupted, for a debugger, and print TF_REATTACH_PROVIDERS")
	flag.Parse()
	tune()
	log.Printf("[INFO] Farrier %s", version)
	if err := serve(*debug); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func serve(debug bool) error {
	farrier := provider.New()
	if debug {
		// No CLI owns this process, so a signal may end it as it ends any other.
		err := tf6server.Serve(provider.Address, farrier.Server, tf6server.WithManagedDebug())
		return errors.Join(err, farrier.Close(context.Background()))
	}
	return lease.RevokeOnExit(func() error { return tf6server.Serve(provider.Address, farrier.Server) }, farrier.Close)
}
