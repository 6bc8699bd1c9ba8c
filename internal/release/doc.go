// Package release holds only tests of the whole module: its layout, and what `make release` builds.
package release
