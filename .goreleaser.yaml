# `make release` runs this. It publishes nothing.
version: 2
project_name: fluxaudit
snapshot:
  version_template: "{{ .Env.VERSION }}"

# Flux wants its plugin's own name on the binary and on the archive.
builds:
  - &build
    id: fluxaudit
    binary: fluxaudit
    main: ./cmd/fluxaudit
    targets: [] # The Makefile's PLATFORMS.
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    mod_timestamp: "315532800" # 1980, the earliest that a zip can hold.
    tags: [kustomize_disable_go_plugin_support, disable_grpc_modules]
    ldflags: ["-s -w -X runtime.godebugDefault=gcstoptheworld=1 -X github.com/fluxaudit/fluxaudit/cmd/internal/cli.stampedVersion={{ .Version }}"]
  - {<<: *build, id: flux-audit, binary: flux-audit}

archives:
  - &archive
    id: fluxaudit
    ids: [fluxaudit]
    name_template: "{{ .Binary }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    format_overrides: [{goos: windows, formats: [zip]}]
    # An archive holds the binary alone, and equal binaries give equal archives.
    files: [none*]
    builds_info: {owner: root, group: root, mode: 0755}
  - {<<: *archive, id: flux-audit, ids: [flux-audit]}

checksum:
  name_template: checksums.txt

krews:
  - ids: [fluxaudit]
    short_description: Tell whether Flux will undo a manual change
    description: Audits who owns each field of what Flux applies. It only reads.
    url_template: "{{ .Env.BASE_URL }}/{{ .ArtifactName }}"
    repository: {name: krew-index}
    skip_upload: true
