// Package run holds what one run of the CLI knows, whatever the resource type: the owner ids that it draws, and the
// locks that keep its resources from working on one object at once. The CLI starts a provider process for each run.
package run
