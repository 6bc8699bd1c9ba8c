# The build runs on the builder's own platform and cross-compiles, so it needs no emulation.
ARG GO_IMAGE=golang:1.26
FROM --platform=$BUILDPLATFORM $GO_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=devel
RUN CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH go build -trimpath -tags kustomize_disable_go_plugin_support,disable_grpc_modules \
      -ldflags "-s -w -X runtime.godebugDefault=gcstoptheworld=1 -X github.com/fluxaudit/fluxaudit/cmd/internal/cli.stampedVersion=$VERSION" \
      -o /out/fluxaudit ./cmd/fluxaudit
RUN mkdir -m 1777 /out/tmp

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/ /
USER 65532:65532
ENTRYPOINT ["/fluxaudit"]
