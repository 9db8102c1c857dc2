# docker build -t ballast .                        the operator, as `make image` builds it
# docker build -t ballast-probe --target probe .   the same with fio, for latency probes
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
ARG TARGETARCH
ARG VERSION
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH go build -trimpath \
    -ldflags "-s -w -X github.com/ballast-storage/ballast/internal/version.release=$VERSION" -o /ballast ./cmd/ballast

FROM debian:stable-slim AS probe
RUN apt-get update && apt-get install -y --no-install-recommends fio && rm -rf /var/lib/apt/lists/*
COPY --from=build /ballast /ballast
USER 65532:65532
ENTRYPOINT ["/ballast"]

FROM scratch AS operator
COPY --from=build /ballast /ballast
USER 65532:65532
ENTRYPOINT ["/ballast"]
