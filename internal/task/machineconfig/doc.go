// Package machineconfig manages a machine config: the object from which Rancher makes the machines of a pool. The writing
// is package apply's.
//
// Rancher replaces every machine of a pool when a byte of its config changes. So a value that means what the config
// has already is sent with the config's own bytes.
package machineconfig
