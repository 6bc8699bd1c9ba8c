// Package release holds only tests of the whole module: its exported API against the last release's, and its layout.
package release
