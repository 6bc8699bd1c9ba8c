package release

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"sigs.k8s.io/yaml"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// released runs `make release` on a module whose program does nothing, which compiles quickly.
func released(t *testing.T) fs.FS {
	must(exec.LookPath("goreleaser"))
	dir, files := t.TempDir(), fstest.MapFS{
		"go.mod": {Data: []byte("module example.com/empty\n")}, "cmd/fluxaudit/main.go": {Data: []byte("package main\n\nfunc main() {}\n")},
		"README.md": {Data: []byte("goreleaser would add this to each archive.")},
	}
	for _, name := range []string{"Makefile", ".goreleaser.yaml", ".ci/tools", ".ci/flux-plugin"} {
		files[name] = &fstest.MapFile{Data: must(os.ReadFile("../../" + name)), Mode: 0o755}
	}
	must(0, os.CopyFS(dir, files))
	command := exec.Command("make", "-C", dir, "release", "VERSION=v1.2.0", "BASE_URL=https://example.com/v1.2.0/",
		"PLATFORMS=linux/arm64 windows/amd64")
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return os.DirFS(dir + "/dist")
}

// filesIn returns the name and the mode of each file in an archive.
func filesIn(name string, archive []byte) (files string) {
	if strings.HasSuffix(name, ".zip") {
		for _, file := range must(zip.NewReader(bytes.NewReader(archive), int64(len(archive)))).File {
			files += file.Name + " " + file.Mode().String()
		}
		return files
	}
	reader := tar.NewReader(must(gzip.NewReader(bytes.NewReader(archive))))
	for file, err := reader.Next(); err == nil; file, err = reader.Next() {
		files += file.Name + " " + file.FileInfo().Mode().String()
	}
	return files
}

func TestEachArchiveHoldsItsBinaryAndIsListedWithItsChecksum(t *testing.T) {
	type download struct{ URI, SHA256, URL, Checksum string }
	var manifests struct {
		Spec     struct{ Platforms []download }
		Versions []struct{ Platforms []download }
	}
	files, again := released(t), released(t)
	for _, name := range []string{"krew/fluxaudit.yaml", "flux/audit.yaml"} {
		if err := yaml.Unmarshal(must(fs.ReadFile(files, name)), &manifests); err != nil {
			t.Fatal(err)
		}
	}
	listed, checksums := append(manifests.Spec.Platforms, manifests.Versions[0].Platforms...), string(must(fs.ReadFile(files, "checksums.txt")))
	for name, want := range map[string]string{
		"fluxaudit_1.2.0_linux_arm64.tar.gz":  "fluxaudit -rwxr-xr-x",
		"flux-audit_1.2.0_linux_arm64.tar.gz": "flux-audit -rwxr-xr-x",
		"fluxaudit_1.2.0_windows_amd64.zip":   "fluxaudit.exe -rwxr-xr-x",
		"flux-audit_1.2.0_windows_amd64.zip":  "flux-audit.exe -rwxr-xr-x",
	} {
		archive := must(fs.ReadFile(files, name))
		sum, address := fmt.Sprintf("%x", sha256.Sum256(archive)), "https://example.com/v1.2.0/"+name
		entry := download{URI: address, SHA256: sum}
		if strings.HasPrefix(name, "flux-audit") {
			entry = download{URL: address, Checksum: "sha256:" + sum}
		}
		if got := filesIn(name, archive); got != want || !bytes.Equal(archive, must(fs.ReadFile(again, name))) {
			t.Errorf("%s holds %s, or differs from one build to the next", name, got)
		}
		if !slices.Contains(listed, entry) || !strings.Contains(checksums, sum+"  "+name+"\n") {
			t.Errorf("%v is not in both %v and\n%s", entry, listed, checksums)
		}
	}
}
