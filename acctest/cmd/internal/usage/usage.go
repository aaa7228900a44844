// Package usage gives the test programs their answer to -h.
package usage

import (
	"flag"
	"fmt"
	"os"
)

// Parse is flag.Parse for a program that takes only flags. The summary says what it does.
func Parse(summary string) {
	flag.Usage = func() {
		fmt.Fprintf(flag.CommandLine.Output(), "Usage: %s [flags]\n\n%s\n", os.Args[0], summary)
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
}
