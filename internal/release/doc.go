// Package release holds only tests: they compare the exported API with that of the last release, which testdata keeps.
package release
