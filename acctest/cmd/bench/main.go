// Command bench prints Farrier's times, request counts and memory beside hashicorp/kubernetes's.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
	"regexp"

	"terraform-provider-farrier/acctest/bench"
	"terraform-provider-farrier/acctest/cmd/internal/usage"
	"terraform-provider-farrier/acctest/tools"
)

func main() {
	bench.ActAsPlugin()
	log.SetFlags(0)
	cli := flag.String("cli", string(tools.Terraform), "terraform or tofu")
	rounds := flag.Int("rounds", 7, "timed rounds for each median")
	only := flag.String("only", "", "a regular expression that selects work by name")
	usage.Parse("Prints Farrier's times, requests and memory beside those of hashicorp/kubernetes, on an API server of its own.")
	selected, err := regexp.Compile(*only)
	if err != nil || *rounds < 1 {
		log.Fatal("-only takes a regular expression, and -rounds a positive number")
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err = bench.Run(ctx, bench.Options{CLI: tools.Tool(*cli), Rounds: *rounds, Only: selected}, os.Stdout)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}
