# .ci/tools installs what a target needs and prints the PATH that has it.
with = path=$$(.ci/tools $(1)) && PATH=$$path

FUZZTIME ?= 2m
VERSION ?= 0.0.0-dev
# Where the archives will be served from. The plugin manifests point there.
BASE_URL ?= https://example.com/fluxaudit/v$(VERSION)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
# With Go's plugin package, which kustomize would link, the linker can drop no method.
# Google's storage client would link the parts of gRPC that only its gRPC API needs.
tags = kustomize_disable_go_plugin_support,disable_grpc_modules
# On two cores an audit is a tenth faster if the garbage collector pauses it, and does not run beside it.
collector = -X=runtime.godebugDefault=gcstoptheworld=1
# Every go command gets them, those that tests and tools run too, so each package is compiled once.
export GOFLAGS := $(shell go env GOFLAGS) -tags=$(tags)

.PHONY: build install test lint docs fuzz bench release picture

build:
	go build -ldflags=$(collector) -o fluxaudit ./cmd/fluxaudit

install:
	go install -ldflags=$(collector) ./cmd/fluxaudit

# RACE=1 adds the race detector. CASES and SEED size and vary the differential tests.
test:
	@$(call with,kube-apiserver etcd weed fake-gcs-server azurite-blob docker-registry git kubectl helm flux promtool chromium goreleaser openssl) \
	  go test $(if $(RACE),-race) -timeout 40m ./...

# Its cache names files by their whole path, so a shared one fails a checkout once another is gone.
lint:
	go vet ./...
	@$(call with,golangci-lint) GOLANGCI_LINT_CACHE="$(CURDIR)/.tools/lint-cache" golangci-lint run

docs:
	go test ./cmd/internal/demo -update
	go test ./cmd/internal/cli ./render -run 'TestDocs|TestGolden' -update

fuzz:
	@set -e; for package in $$(go list ./...); do \
	  for target in $$(go test -list '^Fuzz' $$package | grep '^Fuzz' || true); do \
	    echo "$$target"; go test $$package -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x; \
	  done; \
	done

bench: build
	@$(call with,kube-apiserver etcd kubectl helm jq kustomize) go run ./cmd/internal/bench ./fluxaudit $(ONLY)

# goreleaser cannot be told the platforms, so they go into its configuration.
release: override VERSION := $(VERSION:v%=%)
release: override BASE_URL := $(BASE_URL:%/=%)
release:
	@export VERSION=$(VERSION) BASE_URL=$(BASE_URL) && $(call with,goreleaser) && \
	  sed 's/targets: .*/targets: [$(foreach platform,$(PLATFORMS),$(subst /,_,$(platform)),)]/' .goreleaser.yaml | \
	  goreleaser release --snapshot --clean --config - && \
	  mkdir dist/flux && .ci/flux-plugin <dist/checksums.txt >dist/flux/audit.yaml
	@du -m dist/fluxaudit_*/* && rm -r dist/*_*/ dist/*.json dist/config.yaml

picture: build
	@page=$$(mktemp -d)/demo.html && ./fluxaudit report --demo -o $$page && \
	  $(call with,chromium) chromium --headless $$([ $$(id -u) = 0 ] && echo --no-sandbox) --hide-scrollbars --window-size=1100,760 --screenshot=docs/report.png file://$$page
