# .ci/tools installs what a target needs and prints the PATH that has it.
with = path=$$(.ci/tools $(1)) && PATH=$$path

FUZZTIME ?= 2m

.PHONY: build test lint docs fuzz bench

build:
	go build -o fluxaudit ./cmd/fluxaudit

# RACE=1 adds the race detector. CASES and SEED size and vary the differential tests.
test:
	@$(call with,kube-apiserver etcd weed kubectl helm) go test $(if $(RACE),-race) -timeout 40m ./...

lint:
	go vet ./...
	@$(call with,golangci-lint) golangci-lint run

docs:
	go test ./cmd/internal/cli -run 'TestDocs' -update

fuzz:
	@set -e; for package in $$(go list ./...); do \
	  for target in $$(go test -list '^Fuzz' $$package | grep '^Fuzz' || true); do \
	    echo "$$target"; go test $$package -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x; \
	  done; \
	done

bench: build
	@$(call with,kube-apiserver etcd kubectl jq) go run ./cmd/internal/bench ./fluxaudit $(ONLY)
